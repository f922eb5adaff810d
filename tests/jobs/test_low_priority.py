import time


def test_low_priority_tasks_leave_a_worker_free(controller):
    executor = controller.executor
    for seconds in (600, 601, 602):
        executor.request("Sleeping", time.sleep, seconds, is_background=True, is_low_priority=True)
    while (result := executor.request("Computing", pow, 2, 5, is_background=True)) is None:
        controller.poll_results(timeout=1)
    assert result == 32
    assert controller.progress.total_count - controller.progress.finished_count == 3
