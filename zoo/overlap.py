"""Letting reading, inference and writing run at the same time."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
MAX_THREADS = 4
_END: Any = object()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """By process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS - 1)


def in_parallel(work: Callable[[T], object], items: Sequence[T]) -> None:
    """For work that releases the GIL. The caller takes part, so a busy pool only slows it."""
    queue = iter(items)

    def drain() -> None:
        for item in queue:
            work(item)

    count = min(MAX_THREADS, usable_cores(), len(items)) - 1
    others = [_helpers(os.getpid()).submit(drain) for _ in range(count)]
    try:
        drain()
    finally:
        for other in others:
            if not other.cancel():
                other.result()


def prefetched(items: Iterable[T], ahead: int = 2) -> Generator[T, None, None]:
    """The same items, made up to `ahead` early in a thread. Errors reach the consumer."""
    iterator, worker = iter(items), ThreadPoolExecutor(1)
    try:
        pending = deque(worker.submit(next, iterator, _END) for _ in range(ahead))
        while (item := pending.popleft().result()) is not _END:
            pending.append(worker.submit(next, iterator, _END))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
