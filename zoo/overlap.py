"""Letting reading, inference and writing run at the same time."""

import os
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
_END: Any = object()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
