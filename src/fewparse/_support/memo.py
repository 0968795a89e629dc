"""A cache for loops in which even a call of `lru_cache` would be felt."""

from collections.abc import Callable


class Memo[Key, Value](dict[Key, Value]):
    """Computes each missing value. It starts afresh when full, so a stream's memory stays flat."""

    def __init__(self, compute: Callable[[Key], Value], size: int = 1 << 16) -> None:
        self._compute, self._size = compute, size

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._size:
            self.clear()
        value = self[key] = self._compute(key)
        return value
