"""A cache of one entry."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class LastResult(Generic[T]):
    """Unlike `lru_cache(1)`, it lets a result depend on more than its key."""

    def __init__(self) -> None:
        self._entry: tuple[object, T] | None = None

    def get(self, key: object, compute: Callable[[], T]) -> T:
        # Another thread may `clear` meanwhile.
        entry = self._entry
        if entry is None or entry[0] != key:
            self._entry = entry = key, compute()
        return entry[1]

    def clear(self) -> None:
        self._entry = None
