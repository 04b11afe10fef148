"""Progress bars and work on all cores."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

from roadmark.core.errors import RoadmarkError, WriteError

Item = TypeVar("Item")
Result = TypeVar("Result")


class _LoggedProgress(tqdm):
    """Whole lines, for output that goes to a log."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            print(self, file=sys.stderr, flush=True)

    def clear(self, nolock: bool = False) -> None:
        pass

    def refresh(self, nolock: bool = False, lock_args: object = None) -> None:
        if nolock or self.n == self.initial:  # a message was printed, or nothing has happened yet
            return
        self.display()


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> tqdm:
    """A bar that shows only for slow work, and seldom when the output goes to a log."""
    bar, seconds = (tqdm, 0.2) if sys.stderr.isatty() else (_LoggedProgress, 30)
    options = {"unit": " images", "mininterval": seconds, "maxinterval": 60, "delay": seconds, **options}
    return bar(items, description, leave=False, dynamic_ncols=True, **options)


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None, ahead: int = 4
) -> Iterator[Result]:
    """`map` on threads, in order. Each works at most `ahead` items ahead, so memory stays flat."""
    workers = workers or core_count()
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_attempting(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, unit: str = " images"
) -> Iterable[Result | RoadmarkError]:
    """`parallel_map` with progress. An item that is bad input gives its error; the rest go on."""

    def attempt(item: Item) -> Result | RoadmarkError:
        try:
            return function(item)
        except WriteError:
            raise
        except RoadmarkError as error:
            return error

    return progress(parallel_map(attempt, items), description, total=len(items), unit=unit)


def map_collecting(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, problems: list[str]
) -> Iterator[Result]:
    """`map_attempting` that adds the errors to `problems`."""
    for result in map_attempting(function, items, description):
        if isinstance(result, RoadmarkError):
            problems.append(str(result))
        else:
            yield result
