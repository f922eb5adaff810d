import io

import pytest
from PIL import Image

from tsdesk.data.import_options import ImportOptions
from tsdesk.errors import call_capturing_errors
from tsdesk.importers.reader import load_panel
from tsdesk.models import registry
from tsdesk.project.document import ModelEntry, Project
from tsdesk.project.report_settings import PART_HEADINGS, ReportSettings


@pytest.fixture(scope="session")
def build_project(data_file):
    """(project, fits) from a file's name or a frame, and specs or (name, spec) pairs. `only` names the sections."""

    def build(data, *specs, only=tuple(PART_HEADINGS), report=None, **fields):
        source = load_panel(data_file(data) if isinstance(data, str) else data, ImportOptions())
        pairs = [(f"Model {id}", spec) if isinstance(spec, str) else spec for id, spec in enumerate(specs, 1)]
        settings = ReportSettings(
            without_parts=tuple(part for part in PART_HEADINGS if part not in only), **report or {}
        )
        models = tuple(ModelEntry(id, *pair) for id, pair in enumerate(pairs, 1))
        project = Project(source, models=models, report=settings, **fields)
        dataset = source.build_dataset(project.adjustments)
        return project, {model.id: call_capturing_errors(registry.fit, dataset, model.spec) for model in models}

    return build


@pytest.fixture(scope="session")
def logo():
    Image.new("RGB", (300, 100), "teal").save(file := io.BytesIO(), "PNG")
    return file.getvalue()
