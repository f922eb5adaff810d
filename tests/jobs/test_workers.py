import os
import signal
import time
from contextlib import closing

import pytest

from tsdesk.app.controller import Controller
from tsdesk.app.edits import set_fields
from tsdesk.errors import Failure
from tsdesk.formula.parser import parse
from tsdesk.jobs.workers import CANCELLED, WorkerPool


@pytest.fixture
def run_task(controller):
    def run_task(function, *args):
        results = []
        controller.executor.submit_task("Working", function, *args, on_finished=results.append)
        controller.wait_until_idle()
        return results[0]

    return run_task


def test_jobs_run_in_another_process_with_one_thread(run_task):
    assert run_task(os.getpid) != os.getpid()
    assert run_task(os.getenv, "OPENBLAS_NUM_THREADS") == "1"


def test_user_error_keeps_its_position_and_exception_its_traceback(run_task):
    assert run_task(parse, "y ~ x + + ?").error.start > 4
    assert "ZeroDivisionError" in run_task(divmod, 1, 0).trace


def test_a_dead_worker_is_replaced(run_task):
    for _ in range(2):
        failure = run_task(os._exit, 1)
        assert isinstance(failure, Failure) and failure.is_interrupted
    assert run_task(pow, 2, 5) == 32


def test_a_worker_that_dies_while_idle_is_replaced():
    with closing(WorkerPool(1)) as workers:
        controller, results = Controller(workers), []
        for _ in range(3):
            controller.executor.submit_task("Working", os.getpid, on_finished=results.append)
            controller.wait_until_idle()
            if len(results) == 1:
                os.kill(results[0], signal.SIGTERM)
                time.sleep(1)
    assert isinstance(results[-1], int) and results[-1] != results[0]


def test_callback_exception_does_not_drop_other_job_results(controller):
    def edit_and_fail(_):
        controller.apply_edit(set_fields("Change horizon", horizon=3))
        raise ZeroDivisionError

    controller.executor.submit_task("First", time.sleep, 3600, on_finished=edit_and_fail)
    assert controller.executor.request("Second", time.sleep, 3601) is None
    with pytest.raises(ZeroDivisionError):
        controller.cancel_tasks()
    controller.poll_results()
    assert controller.executor.request("Second", time.sleep, 3601) == CANCELLED


def test_cancel_stops_running_and_waiting_jobs(controller, run_task):
    results = []
    for _ in range(4):
        controller.executor.submit_task("Sleeping", time.sleep, 3600, on_finished=results.append)
    assert (controller.progress.label, controller.progress.total_count) == ("Sleeping", 4)
    controller.cancel_tasks()
    assert results == [CANCELLED] * 4
    assert controller.progress is None
    assert run_task(pow, 2, 3) == 8
