"""A job queue over worker processes. Use it from one thread, which calls `poll_results` after `on_poll_needed`."""

import multiprocessing
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

from pebble import ProcessExpired, ProcessPool

from tsdesk.errors import Failure, build_unexpected_failure, call_capturing_errors
from tsdesk.jobs import process

CANCELLED = Failure("Cancelled.", is_interrupted=True)
_WORKER_DIED = Failure(
    "The calculation stopped unexpectedly, perhaps for lack of memory. Try it again.", is_interrupted=True
)

# Stopping a job restarts its process, so an abandoned job first gets this long to finish.
_CANCEL_TIMEOUT_SECONDS = 1.0
_MAX_WORKER_COUNT = 8
_MIN_WORKER_COUNT = 2
_PRELOAD_STEPS = (process.load_statistics, process.load_kernels)


@dataclass(eq=False)
class Job:
    """`on_finished` receives the result of `function(*args)`, or a Failure.

    A job that `requires_jit` waits for the numba kernels to compile. One that `is_background` yields to all others. One
    that `is_disk_io` runs on a thread, in order, and is never cancelled. A job with an empty `label` shows no progress.
    Jobs that are `is_low_priority` run last, and together leave one worker free.
    """

    label: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    on_finished: Callable[[Any], None]
    requires_jit: bool = False
    is_background: bool = False
    is_disk_io: bool = False
    is_low_priority: bool = False
    abandoned_at: float | None = None


@dataclass(frozen=True)
class PoolProgress:
    """The label of the active job, and the job counts since the pool was last idle."""

    label: str
    finished_count: int
    total_count: int


def _create_pool() -> ProcessPool:
    return ProcessPool(1, initializer=process.initialize_worker, context=multiprocessing.get_context("spawn"))


@dataclass(eq=False)
class _WorkerProcess:
    """One process in a pool of its own, so that preload steps can be sent to that process."""

    pool: ProcessPool = field(default_factory=_create_pool)
    pending_preloads: list[Callable[[], None]] = field(default_factory=lambda: list(_PRELOAD_STEPS))
    job: Job | None = None

    def start_job(self, job: Job) -> Future[Any]:
        # pebble replaces a worker that dies during a job, but deactivates the pool if it dies while idle.
        if not self.pool.active:
            self.pool.stop()
            self.pool.join()
            self.pool = _create_pool()
        self.job = job
        return self.pool.schedule(call_capturing_errors, [job.function, *job.args])


class WorkerPool:
    def __init__(self, worker_count: int | None = None) -> None:
        self.on_poll_needed: Callable[[], None] = lambda: None
        self.is_jit_ready = False
        self.worker_count = worker_count or max(_MIN_WORKER_COUNT, min(os.cpu_count() or 1, _MAX_WORKER_COUNT))
        self._processes: list[_WorkerProcess] = []
        self._disk_executor = ThreadPoolExecutor(1)
        self._queued_jobs: deque[Job] = deque()
        self._running_jobs: dict[Job, Future[Any]] = {}
        self._finished_jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._undelivered_results: deque[tuple[Job, Any]] = deque()
        self._finished_count = 0

    def start_workers(self) -> None:
        """Start the minimum number of workers and preload their libraries."""
        while len(self._processes) < min(_MIN_WORKER_COUNT, self.worker_count):
            self._add_process()
        self._dispatch_jobs()

    @property
    def is_compiling(self) -> bool:
        return bool(self._processes) and not self.is_jit_ready

    @property
    def progress(self) -> PoolProgress | None:
        jobs = self._get_active_jobs()
        if not jobs:
            return None
        label = next((job for job in jobs if not job.is_background), jobs[0]).label
        return PoolProgress(label, self._finished_count, self._finished_count + len(jobs))

    def submit_job(self, job: Job) -> None:
        if job.is_disk_io:
            self._track_job(job, self._disk_executor.submit(call_capturing_errors, job.function, *job.args))
        else:
            self._queued_jobs.append(job)
            self.start_workers()
        if not self._finished_count:
            self.on_poll_needed()  # show progress before the first result

    def abandon_job(self, job: Job) -> bool:
        """Return True if `job` was still queued. A running job is stopped after a timeout, unless it is reclaimed."""
        if job in self._queued_jobs:
            self._queued_jobs.remove(job)
            return True
        if job in self._running_jobs and job.abandoned_at is None:
            job.abandoned_at = time.monotonic()
            timer = threading.Timer(1.1 * _CANCEL_TIMEOUT_SECONDS, self._signal_finished, [None])
            timer.daemon = True
            timer.start()
        return False

    def reclaim_job(self, job: Job) -> None:
        job.abandoned_at = None

    def cancel_jobs(self) -> None:
        """Stop every job immediately. Each `on_finished` receives CANCELLED."""
        queued_jobs, self._queued_jobs = self._queued_jobs, deque()
        running_jobs = [job for job in self._running_jobs if job.label and not job.is_disk_io]
        for job in running_jobs:
            self._stop_job(job)
        self._undelivered_results.extend((job, CANCELLED) for job in (*running_jobs, *queued_jobs))
        self._deliver_results()

    def poll_results(self, timeout: float = 0) -> None:
        """Pass finished results to their callbacks, waiting up to `timeout` seconds for the first."""
        try:
            while True:
                if (job := self._finished_jobs.get(timeout=timeout)) is not None and job in self._running_jobs:
                    self._undelivered_results.append((job, self._collect_result(job)))
                timeout = 0
        except Empty:
            pass
        cancel_cutoff = time.monotonic() - _CANCEL_TIMEOUT_SECONDS
        for job in [
            job for job in self._running_jobs if job.abandoned_at is not None and job.abandoned_at < cancel_cutoff
        ]:
            self._stop_job(job)
            # Deliver it first, so that no other job's callback can reclaim it in between.
            self._undelivered_results.appendleft((job, CANCELLED))
        self._deliver_results()

    def wait_until_idle(self) -> None:
        while self.progress is not None:
            self.poll_results(timeout=1)

    def close(self) -> None:
        """Stop the workers immediately, but wait for disk jobs to finish."""
        self.on_poll_needed = lambda: None
        self._queued_jobs.clear()
        for worker in self._processes:
            worker.pool.stop()
        for worker in self._processes:
            worker.pool.join()
        self._processes.clear()
        self._running_jobs.clear()
        self._disk_executor.shutdown()

    def _deliver_results(self) -> None:
        """Call each `on_finished`. One that edits the project, cancels or raises must not drop another job's result."""
        self._dispatch_jobs()
        try:
            while self._undelivered_results:
                job, result = self._undelivered_results.popleft()
                job.on_finished(result)
        finally:
            if self._undelivered_results:
                self._signal_finished(None)
        if not self._get_active_jobs():
            self._finished_count = 0

    def _get_active_jobs(self) -> list[Job]:
        return [job for job in (*self._running_jobs, *self._queued_jobs) if job.label and job.abandoned_at is None]

    def _add_process(self) -> _WorkerProcess:
        self._processes.append(_WorkerProcess())
        return self._processes[-1]

    def _dispatch_jobs(self) -> None:
        # Prefer the workers that have preloaded the most.
        for worker in sorted(self._processes, key=lambda worker: len(worker.pending_preloads)):
            if worker.job is None:
                self._assign_job(worker, self._select_next_job(worker))
        while (
            len(self._processes) < self.worker_count
            and sum(not job.is_low_priority for job in self._queued_jobs) > len(self._processes)
            and (job := self._pop_ready_job())
        ):
            self._assign_job(self._add_process(), job)

    def _select_next_job(self, worker: _WorkerProcess) -> Job | None:
        """Only the first worker compiles the kernels. The others then load them from numba's cache."""
        must_compile = worker is self._processes[0] and not self.is_jit_ready
        if not must_compile and (job := self._pop_ready_job()):
            return job
        for preload in worker.pending_preloads:
            if (
                preload is process.load_kernels
                if must_compile
                else self.is_jit_ready or preload is not process.load_kernels
            ):
                worker.pending_preloads.remove(preload)
                return Job("", preload, (), lambda result: None)
        return None

    def _pop_ready_job(self) -> Job | None:
        has_spare_worker = sum(job.is_low_priority for job in self._running_jobs) < max(self.worker_count - 1, 1)
        ready_jobs = (
            job
            for job in self._queued_jobs
            if (self.is_jit_ready or not job.requires_jit) and (has_spare_worker or not job.is_low_priority)
        )
        job = min(ready_jobs, key=lambda job: (job.is_low_priority, job.is_background), default=None)
        if job is not None:
            self._queued_jobs.remove(job)
        return job

    def _assign_job(self, worker: _WorkerProcess, job: Job | None) -> None:
        if job is not None:
            self._track_job(job, worker.start_job(job))

    def _track_job(self, job: Job, future: Future[Any]) -> None:
        self._running_jobs[job] = future
        future.add_done_callback(lambda _: self._signal_finished(job))

    def _signal_finished(self, job: Job | None) -> None:
        self._finished_jobs.put(job)
        self.on_poll_needed()

    def _collect_result(self, job: Job) -> Any:
        future = self._running_jobs[job]
        exception = future.exception()
        has_process_died = isinstance(exception, ProcessExpired | BrokenExecutor)
        self._release_worker(job, is_process_replaced=has_process_died and bool(job.label))
        self._finished_count += bool(job.label)
        self.is_jit_ready |= job.function is process.load_kernels
        if exception is None:
            return future.result()
        return _WORKER_DIED if has_process_died else build_unexpected_failure(exception)

    def _stop_job(self, job: Job) -> None:
        self._release_worker(job, is_process_replaced=self._running_jobs[job].cancel())

    def _release_worker(self, job: Job, is_process_replaced: bool) -> None:
        del self._running_jobs[job]
        for worker in self._processes:
            if worker.job is job:
                worker.job = None
                if is_process_replaced:
                    worker.pending_preloads = list(_PRELOAD_STEPS)
