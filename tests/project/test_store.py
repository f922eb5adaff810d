import errno
import os
import zipfile

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsdesk
from tsdesk.data.import_options import ImportOptions
from tsdesk.forecasting.scenario_forecast import build_all_scenario_inputs
from tsdesk.importers.reader import load_panel
from tsdesk.models import registry
from tsdesk.project import store
from tsdesk.project.document import ModelEntry, Project
from tsdesk.project.migrations import FORMAT_VERSION

RELEASED_FORMAT_VERSIONS = [1]


@pytest.fixture(scope="module")
def project(data_file):
    source = load_panel(data_file("vic_elec_daily.csv"), ImportOptions())
    return Project(source=source, models=(ModelEntry(1, "=1+1 <b>é", "Demand ~ Temperature"),), chosen=1, horizon=14)


@pytest.fixture(scope="module")
def saved_path(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "saved.tsdesk"
    store.save_project(project, path)
    return path


def test_saved_project_round_trips(project, saved_path, dataset):
    loaded_project = store.load_project(saved_path)
    assert loaded_project == project
    assert loaded_project.source.build_dataset(loaded_project.adjustments).frame.equals(dataset("vic_elec_daily").frame)


@settings(max_examples=300)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.sampled_from(["start", "end", "any", "cut"]))
def test_corrupt_file_raises_or_loads_unchanged(project, saved_path, fraction, xor_mask, region):
    content = bytearray(saved_path.read_bytes())
    offset = {"start": int(fraction * 100), "end": -1 - int(fraction * 150)}.get(region, int(fraction * len(content)))
    content[offset] ^= xor_mask
    corrupt_path = saved_path.with_name("damaged.tsdesk")
    corrupt_path.write_bytes(content[:offset] if region == "cut" else content)
    try:
        assert store.load_project(corrupt_path) == project
    except tsdesk.Error as error:
        assert str(error).startswith("damaged.tsdesk ")


def test_numpy_scalars_are_saved_as_plain_numbers(project, tmp_path):
    store.save_project(
        msgspec.structs.replace(project, horizon=np.int64(3), levels=(np.float64(90),)), tmp_path / "a.tsdesk"
    )
    assert store.load_project(tmp_path / "a.tsdesk") == msgspec.structs.replace(project, horizon=3, levels=(90.0,))


def test_newer_format_version_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "next.tsdesk", "w") as archive:
        archive.writestr("format", str(FORMAT_VERSION + 1))
    with pytest.raises(tsdesk.Error, match="newer version of tsdesk"):
        store.load_project(tmp_path / "next.tsdesk")


def test_missing_file_error_names_the_file(tmp_path):
    with pytest.raises(tsdesk.Error, match=r"gone\.tsdesk could not be opened"):
        store.load_project(tmp_path / "gone.tsdesk")


def test_full_disk_leaves_the_existing_file_unchanged(project, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "work.tsdesk"
    store.save_project(project, path)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(tsdesk.Error, match="the disk is full"):
        store.save_project(msgspec.structs.replace(project, horizon=3), path)
    assert store.load_project(path) == project
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("format_version", RELEASED_FORMAT_VERSIONS)
def test_every_released_format_loads_completely(format_version, data_file):
    """South's sales are 20 + 2 Price, with Price joined from a second table and one wrong value corrected."""
    project = store.load_project(data_file(f"projects/format-{format_version}.tsdesk"))
    data = project.source.build_dataset(project.adjustments)
    assert (project.source.keys, data.span, data.known_predictors) == (
        (("North",), ("South",)),
        "2020 Q2 to 2022 Q4",
        {"Offer"},
    )
    chosen_model = project.get_model(project.chosen)
    futures = build_all_scenario_inputs(
        registry.fit(data, chosen_model.spec), project.horizon, project.scenarios, "error"
    )
    assert {future.name: list(future.get_forecast().median.round(6)) for future in futures} == {
        "Plan": [34, 40],
        "Dearer": [41, 50],
    }
    assert (chosen_model.name, project.levels, project.point) == ("Prix élevé", (90,), "median")
    assert (project.backtest.method, project.batch.spec) == ("holdout", "NAIVE(Sales)")
    assert (project.report.title, project.report.paper, project.report.without_models) == ("Plan", "Letter", (1,))
