"""The Executor that runs tasks in worker processes."""

import logging
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from tsdesk.errors import Failure
from tsdesk.jobs.workers import Job, WorkerPool
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.tasks import ResultCache, TaskKey

_logger = logging.getLogger(__name__)


def log_unexpected_failure(result: object) -> None:
    if isinstance(result, Failure) and result.trace:
        _logger.error("%s\n%s", result.message, result.trace)


class ProcessExecutor:
    """Results arrive while `pool` is polled."""

    def __init__(self, pool: WorkerPool) -> None:
        self.pool = pool
        self.cache = ResultCache()
        self.worker_count = pool.worker_count
        self._pending_jobs: dict[TaskKey, Job] = {}

    def request[T](
        self,
        label: str,
        function: Callable[..., T],
        *args: Hashable,
        requires_jit: bool = False,
        is_background: bool = False,
        is_low_priority: bool = False,
    ) -> T | Failure | None:
        if (key := (function, args)) in self.cache:
            result: T | Failure = self.cache[key]
            return result
        if job := self._pending_jobs.get(key):
            job.is_background &= is_background
            job.is_low_priority &= is_low_priority
            self.pool.reclaim_job(job)
        else:
            on_finished = partial(self._store_result, key)
            job = Job(label, function, args, on_finished, requires_jit, is_background, is_low_priority=is_low_priority)
            self._pending_jobs[key] = job
            self.pool.submit_job(job)
        return None

    def submit_task[T](
        self,
        label: str,
        function: Callable[..., T],
        *args: Any,
        on_finished: Callable[[T | Failure], None],
        requires_jit: bool = False,
        is_disk_io: bool = False,
    ) -> None:
        """Run an uncached task, such as a file read or write. It outlives edits, which `on_finished` must allow for."""

        def deliver_result(result: T | Failure) -> None:
            log_unexpected_failure(result)
            on_finished(result)

        self.pool.submit_job(Job(label, function, args, deliver_result, requires_jit, is_disk_io=is_disk_io))
        self.pool.on_poll_needed()

    def abandon_pending(self) -> None:
        """Mark every pending request for cancellation. Requesting it again soon keeps it running."""
        for key, job in list(self._pending_jobs.items()):
            if self.pool.abandon_job(job):
                del self._pending_jobs[key]

    def _store_result(self, key: TaskKey, result: Any) -> None:
        is_abandoned = self._pending_jobs.pop(key).abandoned_at is not None
        log_unexpected_failure(result)
        function, args = key
        if function is registry.fit and isinstance(result, FittedModel):
            data: Any = args[0]
            result = replace(result, data=data)  # drop the unpickled copy of the data
        if not (is_abandoned and isinstance(result, Failure) and result.is_interrupted):
            self.cache.add(key, result)
