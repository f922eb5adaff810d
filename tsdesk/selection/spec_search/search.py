"""Search of a grid of specs: exhaustive for a small grid, and coordinate descent for a large one."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import product

import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Failure
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.parser import parse
from tsdesk.formula.spec import Spec
from tsdesk.models import registry
from tsdesk.models.base import FittedModel
from tsdesk.models.ranking import RankingEntry, rank_models
from tsdesk.selection.spec_search.spaces import SPACE_BUILDERS, GridPoint, SearchKind
from tsdesk.tasks import Executor, InlineExecutor

# The largest grids that are searched exhaustively. The families with a JIT kernel search orders at each point.
_MAX_EXHAUSTIVE_SIZE, _MAX_EXHAUSTIVE_JIT_SIZE = 256, 64
_MAX_MODEL_COUNT = 1_000
# All fits are retained for ranking, so this limit on models × rows bounds the memory.
_MAX_TOTAL_ROWS = 5_000_000
# Neighbors extend beyond adjacent points, as a harmonic or lag can be insignificant while a higher one matters.
_NEIGHBORHOOD_RADIUS = 6


class SpecSearch:
    """A search in progress. Call `advance` until `remaining_count` is 0, or set `is_stopped`."""

    def __init__(self, data: Dataset, spec: Spec, kind: SearchKind) -> None:
        self.data = data
        self.space = SPACE_BUILDERS[kind](data, bind_columns(spec, data))
        self.results: dict[GridPoint, FittedModel | Failure] = {}
        self.is_stopped = False
        self._max_count = min(_MAX_MODEL_COUNT, max(_MAX_TOTAL_ROWS // len(data.frame), 30))
        requires_jit = registry.requires_jit(self.space.build_spec(self.space.start))
        max_size = _MAX_EXHAUSTIVE_JIT_SIZE if requires_jit else _MAX_EXHAUSTIVE_SIZE
        self.is_exhaustive = math.prod(self.space.sizes) <= min(max_size, self._max_count)
        self._center = self.space.start
        self._queue: list[GridPoint] = []
        self._labels: dict[GridPoint, tuple[str, str, str]] = {}

    @property
    def is_truncated(self) -> bool:
        return not self.is_exhaustive and len(self.results) >= self._max_count

    @property
    def remaining_count(self) -> int:
        """The number of unfinished fits in the current round."""
        return 0 if self.is_stopped else len(self._queue)

    def request_fits(self, executor: Executor) -> None:
        """Record the finished fits and request more, with at most two per worker pending. An interruption stops it."""
        index = 0
        while not self.is_stopped and index < 2 * executor.worker_count:
            self._queue = self._queue or self._plan_next_round()
            if index == len(self._queue):
                return
            spec = self.space.build_spec(self._queue[index])
            result = executor.request(
                "Searching", registry.fit, self.data, spec, requires_jit=registry.requires_jit(spec)
            )
            if result is None:
                index += 1
            elif isinstance(result, Failure) and result.is_interrupted:
                self.is_stopped = True
            else:
                self._record_result(self._queue.pop(index), result)

    @cached_property
    def ranking_entries(self) -> dict[GridPoint, RankingEntry]:
        """The evaluated points, best first. Exact fits rank first, by parameter count, and failures last."""
        results = sorted(self.results.items())
        fits = {point: fit for point, fit in results if isinstance(fit, FittedModel)}
        entries = rank_models(fits).entries if fits else {}
        exact_points = sorted(
            (point for point in fits if fits[point].sigma2 == 0), key=lambda p: fits[p].parameter_count
        )
        failed = {point: RankingEntry(note=result.message) for point, result in results if isinstance(result, Failure)}
        return {point: entries[point] for point in exact_points} | entries | failed

    @property
    def frame(self) -> pd.DataFrame:
        rows = [
            (*self._labels[point], entry.aicc, entry.delta, entry.weight, entry.note)
            for point, entry in self.ranking_entries.items()
        ]
        columns = ["name", "spec", "model", "AICc", "delta", "weight", "note"]
        return pd.DataFrame(rows, columns=columns).set_index("name")

    def _record_result(self, point: GridPoint, result: FittedModel | Failure) -> None:
        self.results[point] = replace(result, data=self.data) if isinstance(result, FittedModel) else result
        label = result.label if isinstance(result, FittedModel) else ""
        self._labels[point] = self.space.format_name(point), str(self.space.build_spec(point)), label
        vars(self).pop("ranking_entries", None)

    def _plan_next_round(self) -> list[GridPoint]:
        """Return the next points that can be fitted in parallel, or none when the search is complete."""
        if self.is_exhaustive:
            return self._filter_new_points(sorted(product(*map(range, self.space.sizes)), key=sum))
        if points := self._filter_new_points(self._list_neighbors()):
            return points
        ranked_points = list(self.ranking_entries)
        # Try the best move of every axis at once, which saves a round per axis if the moves are independent.
        lines = (set(self._list_axis_points(axis)) for axis in range(len(self._center)))
        combined = tuple(
            next((point for point in ranked_points if point in line), self._center)[axis]
            for axis, line in enumerate(lines)
        )
        if points := self._filter_new_points([combined]):
            return points
        self._center = ranked_points[0]
        return self._filter_new_points(self._list_neighbors())

    def _filter_new_points(self, points: list[GridPoint]) -> list[GridPoint]:
        new_points = [point for point in dict.fromkeys(points) if point not in self.results]
        return new_points[: self._max_count - len(self.results)]

    def _list_neighbors(self) -> list[GridPoint]:
        return [self._center, *(point for axis in range(len(self._center)) for point in self._list_axis_points(axis))]

    def _list_axis_points(self, axis: int) -> list[GridPoint]:
        center, radius = self._center, _NEIGHBORHOOD_RADIUS
        values = range(max(center[axis] - radius, 0), min(center[axis] + radius + 1, self.space.sizes[axis]))
        return [(*center[:axis], value, *center[axis + 1 :]) for value in values]


def run_spec_search(data: Dataset, spec: str | Spec, kind: SearchKind) -> pd.DataFrame:
    """Run a search in this process, and return its candidates ranked by AICc."""
    spec_search = SpecSearch(data, parse(spec) if isinstance(spec, str) else spec, kind)
    spec_search.request_fits(InlineExecutor())
    return spec_search.frame
