"""A bounded cache whose keys are not its function's arguments."""

import threading
from collections.abc import Callable, Hashable

from cachetools import LRUCache, cached


class Recent[Value]:
    """Keeps the values last used. Threads that want the same missing one compute it once."""

    def __init__(self, size: int) -> None:
        self._values: LRUCache[Hashable, Value] = LRUCache(size)
        remember = cached(self._values, lambda key, _: key, condition=threading.Condition())
        self.get: Callable[[Hashable, Callable[[], Value]], Value] = remember(
            lambda _, make: make()
        )

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values
