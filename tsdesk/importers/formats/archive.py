"""A zipped workbook: validates its unpacked size and opens the reader for its format."""

import io
from zipfile import ZipFile

from tsdesk.data import limits
from tsdesk.errors import Error
from tsdesk.importers.formats.ods import OdsPackage
from tsdesk.importers.formats.xlsx import XlsxPackage


def open_package(name: str, content: bytes) -> XlsxPackage | OdsPackage | None:
    """Return the package reader, or None for an xlsb workbook, whose members are binary."""
    archive = ZipFile(io.BytesIO(content))
    limits.validate_byte_count(f"Once unpacked, {name}", sum(member.file_size for member in archive.infolist()))
    members = archive.namelist()
    if "xl/workbook.xml" in members:
        return XlsxPackage(archive)
    if "content.xml" in members:
        return OdsPackage(name, archive)
    if "xl/workbook.bin" not in members:
        raise Error(f"{name} is not a workbook. If it is a zip archive, unpack it and open the file inside.")
    return None
