"""Conversion of a logo to the size-limited PNG that a project stores."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageOps

from tsdesk.errors import Error

MAX_LOGO_SIZE = (1200, 400)
_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")
_DECODE_ERRORS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError, Image.DecompressionBombWarning)


def read_logo(source: Path | bytes) -> bytes:
    """Return PNG bytes with the EXIF orientation applied and all metadata removed."""
    name = source.name if isinstance(source, Path) else "The logo"
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=_IMAGE_FORMATS) as image,
        ):
            rgba_image = ImageOps.exif_transpose(image).convert("RGBA")
    except _DECODE_ERRORS as error:
        raise Error(
            f"{name} could not be read as an image. Choose a PNG or JPEG file of up to 80 megapixels."
        ) from error
    rgba_image.thumbnail(MAX_LOGO_SIZE, Image.Resampling.LANCZOS)
    rgba_image.info.clear()
    rgba_image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def get_pixel_size(png: bytes) -> tuple[int, int]:
    with Image.open(io.BytesIO(png)) as image:
        return image.size
