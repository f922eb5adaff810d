import random
import time

import msgspec
import numpy as np
import pytest

from tsdesk.app import edits
from tsdesk.app.commands import scenarios
from tsdesk.app.controller import Controller
from tsdesk.data.adjustments import Adjustments
from tsdesk.data.import_options import ImportOptions
from tsdesk.errors import Failure
from tsdesk.formula.parser import parse
from tsdesk.importers.reader import load_panel
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.project import store
from tsdesk.project.document import Project
from tsdesk.project.migrations import migrate_document
from tsdesk.project.recovery import RecoveryStore
from tsdesk.project.report_settings import ReportSettings

SPECS = ("Quotes ~ TVadverts", "log(Quotes) ~ trend()", "NAIVE(Quotes)", "MEAN(TVadverts)", "Quotes ~ Radio", "~~")


@pytest.fixture
def project(data_file):
    return Project(source=load_panel(data_file("insurance.csv"), ImportOptions()))


@pytest.fixture
def session(controller, project):
    controller.set_project(project)
    return controller


def test_failed_model_does_not_affect_other_fits(session):
    session.add_models(("", spec) for spec in SPECS)
    session.wait_until_idle()
    assert [isinstance(result, FittedModel) for result in session.results.fits.values()] == [True] * 4 + [False] * 2
    assert [ranking.response for ranking in session.results.rankings] == ["Quotes", "TVadverts"]
    session.select_models([])
    assert session.current_model.spec == SPECS[0]


def test_undo_restores_the_cached_fit(session):
    session.add_models([("A", SPECS[0])])
    session.wait_until_idle()
    first = session.get_fit(session.current_model)
    session.apply_edit(edits.change_spec(1, SPECS[1]))
    assert session.get_fit(session.current_model) is None
    session.undo_edit()
    assert session.get_fit(session.current_model) is first
    assert (session.history.undo_label, session.history.redo_label) == ("Add model", "Change model")


def test_grouped_edits_undo_as_one(session):
    for horizon in (13, 14, 15):
        session.apply_edit(edits.set_fields("Change horizon", group="spin", horizon=horizon))
    session.undo_edit()
    assert (session.project.horizon, session.is_modified) == (12, False)


def test_deleted_model_id_is_not_reused(session):
    session.add_models([("A", SPECS[0])])
    session.apply_edit(edits.set_fields("Report", chosen=1, report=ReportSettings(without_models=(1,))))
    session.apply_edit(edits.delete_models([1]))
    session.add_models([("B", SPECS[1])])
    assert (session.project.chosen, session.project.report.without_models, session.current_model.id) == (None, (), 2)


def test_scenario_id_survives_a_rename_and_is_not_reused(session):
    scenarios.duplicate_scenario(session)
    scenarios.rename_scenario(session, "High")
    session.undo_edit()
    assert (session.current_scenario.name, session.current_scenario.id) == ("Baseline (2)", 2)
    session.apply_edit(scenarios.delete_scenario("Baseline (2)"))
    scenarios.add_empty_scenario(session)
    assert [scenario.id for scenario in session.project.scenarios] == [1, 3]


def test_format_1_scenarios_get_ids_that_the_report_settings_refer_to():
    document = {"scenarios": [{"name": "Low"}, {"name": "High"}], "report": {"without_scenarios": ["High", "Gone"]}}
    migrate_document(document, 1)
    project = msgspec.convert(document, Project)
    assert [(scenario.id, scenario.name) for scenario in project.scenarios] == [(1, "Low"), (2, "High")]
    assert project.report.without_scenarios == (2,)


def test_cancelled_fit_stays_interrupted_until_retry(session):
    session.add_models([("A", SPECS[0])])
    session.cancel_tasks()
    session.apply_edit(edits.rename_model(1, "B"))
    assert session.get_fit(session.current_model).is_interrupted
    session.retry_interrupted()
    session.wait_until_idle()
    assert isinstance(session.get_fit(session.current_model), FittedModel)


def test_edit_cancels_tasks_that_are_no_longer_requested(session):
    for seconds in (3600, 3601):
        assert session.executor.request("Sleeping", time.sleep, seconds) is None
    session.add_models([("A", SPECS[0])])
    session.wait_until_idle()
    assert isinstance(session.get_fit(session.current_model), FittedModel)


@pytest.mark.parametrize("seed", [1, 2])
def test_random_edits_never_leave_a_stale_fit(session, seed):
    rng = random.Random(seed)

    def pick_model_id():
        return rng.choice([model.id for model in session.project.models] or [0])

    steps = [
        lambda: session.add_models([("", rng.choice(SPECS))]),
        lambda: session.apply_edit(edits.change_spec(pick_model_id(), rng.choice(SPECS))),
        lambda: session.apply_edit(edits.duplicate_models([pick_model_id()])),
        lambda: session.apply_edit(edits.delete_models([pick_model_id()])),
        lambda: session.apply_edit(
            edits.set_fields("Range", adjustments=Adjustments(start=f"2002-0{rng.randint(1, 9)}"))
        ),
        lambda: session.select_models([pick_model_id()]),
        lambda: session.poll_results(0.02),
        session.undo_edit,
        session.redo_edit,
        session.retry_interrupted,
    ]
    for step in range(200):
        session.cancel_tasks() if step % 70 == 69 else rng.choice(steps)()
        if step == 199:
            session.retry_interrupted()
            session.wait_until_idle()
            assert len(session.results.fits) == len(session.project.models)
        for model in session.project.models:
            if isinstance(fit := session.get_fit(model), FittedModel):
                assert fit.spec == parse(model.spec)
                np.testing.assert_allclose(fit.fitted, registry.fit(session.data, model.spec).fitted)


def test_saved_project_reopens_unchanged(session, tmp_path):
    results = []
    session.add_models([("A", SPECS[0])])
    saved = session.project
    session.save_project(tmp_path / "missing" / "work.tsdesk", results.append)
    session.wait_until_idle()
    assert isinstance(results.pop(), Failure) and session.is_modified
    session.save_project(tmp_path / "work.tsdesk", results.append)
    session.wait_until_idle()
    assert not session.is_modified
    session.set_project(Project())
    session.open_project(tmp_path / "work.tsdesk", results.append)
    session.wait_until_idle()
    assert results == [None, None]
    assert (session.project, session.path) == (saved, tmp_path / "work.tsdesk")


def test_edit_during_load_aborts_the_load(session, tmp_path):
    results = []
    store.save_project(Project(), tmp_path / "other.tsdesk")
    session.open_project(tmp_path / "other.tsdesk", results.append)
    session.add_models([("A", SPECS[0])])
    session.wait_until_idle()
    assert "you made a change meanwhile" in results[0].message
    assert session.current_model.name == "A"


def test_live_recovery_file_is_not_listed_and_is_removed_on_close(workers, project, tmp_path):
    running = Controller(workers, RecoveryStore(tmp_path))
    running.set_project(msgspec.structs.replace(project, horizon=5), is_saved=False)
    deadline = time.monotonic() + 30
    while not list(tmp_path.glob("[0-9a-f]*.tsdesk")):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert RecoveryStore(tmp_path).list_orphaned_files() == []
    running.recovery.close()
    assert list(tmp_path.iterdir()) == []
