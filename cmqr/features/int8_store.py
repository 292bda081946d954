"""Keeps each encoder's rounded weights in the cache, so that they are made once."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from torch import Tensor

from cmqr.features import int8
from cmqr.features.store import slug
from cmqr.support.errors import CmqrError
from cmqr.support.files import cache_dir
from cmqr.support.tensor_files import DamagedError, read_tensors, write_tensors
from cmqr.support.threads import in_own_thread

Direction = Literal["forward", "backward"]
Matrices = dict[str, int8.Matrix]

_begun: dict[Path, Future[Matrices]] = {}


class Int8Store:
    def __init__(self, encoder: str, revision: str | None) -> None:
        self.folder = cache_dir() / f"int8-v{int8.FORMAT}" / f"{slug(encoder)}-{revision}"

    def begin_reading(self) -> None:
        """In a thread of its own, so that the encoders are laid out side by side."""
        path = self._path("forward")
        if path not in _begun and path.exists():
            _begun[path] = in_own_thread(partial(_read, path))

    def matrices(
        self, direction: Direction, make: Callable[[], Mapping[Direction, Mapping[str, Tensor]]]
    ) -> Matrices:
        """What is missing or damaged is made again. A full cache only makes that happen often."""
        path = self._path(direction)
        with suppress(OSError, DamagedError):
            return begun.result() if (begun := _begun.pop(path, None)) else _read(path)
        rounded = make()
        with suppress(CmqrError):
            for each, tensors in rounded.items():
                write_tensors(self._path(each), tensors, {})
        return int8.matrices(rounded[direction])

    def _path(self, direction: Direction) -> Path:
        return self.folder / f"{direction}.safetensors"


def _read(path: Path) -> Matrices:
    return int8.matrices(read_tensors(path)[0])
