"""The protocol through which slow steps request tasks, so that the same code runs inline and in worker processes.

A step is a function of an Executor. It requests every task that it needs, and returns what it can assemble from the
finished ones. The window calls it again after each result arrives; with an InlineExecutor the first call is complete.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol

from tsdesk.errors import Failure, call_capturing_errors

type TaskKey = tuple[Callable[..., Any], tuple[Hashable, ...]]


class ResultCache:
    """Results keyed by function and arguments, so that a late result cannot attach to inputs that have changed."""

    def __init__(self, max_size: int | None = None) -> None:
        self._max_size = max_size
        self._results: OrderedDict[TaskKey, Any] = OrderedDict()
        self._unused_keys: set[TaskKey] = set()
        self._memos: dict[TaskKey, Any] = {}
        self._previous_memos: dict[TaskKey, Any] = {}

    def __contains__(self, key: TaskKey) -> bool:
        return key in self._results

    def __getitem__(self, key: TaskKey) -> Any:
        self._results.move_to_end(key)
        self._unused_keys.discard(key)
        return self._results[key]

    def add(self, key: TaskKey, result: Any) -> None:
        """Store `result`, unless `key` already has one."""
        self._results.setdefault(key, result)
        if self._max_size is not None and len(self._results) > self._max_size:
            self._results.popitem(last=False)

    def compute[T](self, function: Callable[..., T], *args: Hashable) -> T:
        """Return `function(*args)`, computed in this process. Equal arguments return the identical object."""
        if (key := (function, args)) not in self._memos:
            self._memos[key] = self._previous_memos.pop(key) if key in self._previous_memos else function(*args)
        result: T = self._memos[key]
        return result

    def evict_unused(self, max_unused_count: int) -> None:
        """Evict results that were not read since the previous call, oldest first, down to `max_unused_count`.

        Unread results of `compute` are cheap to recompute, so all of them are evicted.
        """
        self._previous_memos, self._memos = self._memos, {}
        unused_keys = [key for key in self._results if key in self._unused_keys]
        for key in unused_keys[: max(len(unused_keys) - max_unused_count, 0)]:
            del self._results[key]
        self._unused_keys = set(self._results)

    def evict_interrupted(self) -> None:
        for key, result in list(self._results.items()):
            if isinstance(result, Failure) and result.is_interrupted:
                del self._results[key]


class Executor(Protocol):
    cache: ResultCache
    worker_count: int

    def request[T](
        self,
        label: str,
        function: Callable[..., T],
        *args: Hashable,
        requires_jit: bool = False,
        is_background: bool = False,
        is_low_priority: bool = False,
    ) -> T | Failure | None:
        """Return the cached `function(*args)` or its Failure, or None while the task is pending.

        `function` is module-level and `args` are picklable. `label` is the progress text. A task that `requires_jit`
        waits for the numba kernels to compile; one that `is_background` yields to the others. One that
        `is_low_priority` also yields to those, and never takes the last worker, so that an edit does not wait for it.
        """


class InlineExecutor:
    """Runs each task in the calling thread, so `request` never returns None."""

    def __init__(self, max_cache_size: int | None = None) -> None:
        self.cache = ResultCache(max_cache_size)
        self.worker_count = 1

    def request[T](
        self,
        label: str,
        function: Callable[..., T],
        *args: Hashable,
        requires_jit: bool = False,
        is_background: bool = False,
        is_low_priority: bool = False,
    ) -> T | Failure:
        if (key := (function, args)) not in self.cache:
            self.cache.add(key, call_capturing_errors(function, *args))
        result: T | Failure = self.cache[key]
        return result


def require_result[T](result: T | Failure | None) -> T:
    """Return the result of an inline request, or raise the exception behind its Failure."""
    if isinstance(result, Failure):
        raise result.error or RuntimeError(result.trace.strip().rpartition("\n")[2])
    assert result is not None
    return result


# Runs the tasks nested in other tasks, so that all models in one process share each predictor's forecast.
SUBTASK_EXECUTOR = InlineExecutor(max_cache_size=512)
