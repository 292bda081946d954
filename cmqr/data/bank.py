"""Packs a data set's features into memory-mapped tables, from which a batch is one lookup."""

import tempfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor

from cmqr.features.language import Language
from cmqr.features.records import BULKY, Features, Text
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress

CHUNK = 4096


def on_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Copies without waiting for a GPU to finish its queue."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return (
        tensor.pin_memory().to(device, non_blocking=True)
        if device.type == "cuda"
        else tensor.to(device)
    )


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CmqrError(
            f"Could not write to the cache folder {folder}: {error.strerror}; "
            "CMQR_CACHE chooses another."
        ) from error


class DiskRows:
    """Rows on disk, in a file that vanishes with the object; on the GPU, if they fit easily."""

    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.folder, self.device, self.dtype, self.count = folder, device, dtype, 0
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self._rows: Tensor | None = None

    def append(self, rows: Tensor) -> int:
        """Returns the first new row's number."""
        self.shape = rows.shape[1:]
        data = rows.to(self.dtype).contiguous().view(torch.uint8).numpy().ravel().data
        with _writing(self.folder):
            while data:
                data = data[self._file.write(data) :]
        self.count += len(rows)
        return self.count - len(rows)

    def take(self, index: Int[np.ndarray, "..."], dtype: torch.dtype = torch.float32) -> Tensor:
        if self._rows is None:
            with self._file:
                self._rows = torch.from_numpy(np.memmap(self._file, mode="r+")).view(self.count, -1)
            if self.device.type == "cuda" and self._rows.nbytes < torch.cuda.mem_get_info()[0] / 4:
                self._rows = self._rows.to(self.device)
        rows = self._rows.index_select(0, on_device(index.ravel(), self._rows.device))
        rows = rows.view(self.dtype).view(*index.shape, *self.shape)
        return _widened(rows).to(dtype).to(self.device)


def _widened(rows: Tensor) -> Tensor:
    """Moves fp8's bits into bf16's places, exactly. torch's own cast is a quarter of a CPU step."""
    if rows.dtype != torch.float8_e4m3fn or rows.device.type != "cpu":
        return rows
    sign_exponent_mantissa, bias = -0x7810, 2.0**120
    bits = rows.view(torch.int8).short().bitwise_left_shift_(4).bitwise_and_(sign_exponent_mantissa)
    return bits.view(torch.bfloat16).mul_(bias)


class ClipBank:
    """Every distinct clip is a row, so that splicing videos is only a matter of row numbers."""

    def __init__(self, videos: Iterable[Features], folder: Path, device: torch.device) -> None:
        self._tables: dict[str, DiskRows] = {}
        rows = []
        for features in videos:
            clips = len(features.motion)
            still = all(part.stride(0) == 0 for part in features.parts().values())
            for name, part in features.parts().items():
                if name not in self._tables:
                    dtype = torch.float8_e4m3fn if name in BULKY else torch.float16
                    self._tables[name] = DiskRows(folder, device, dtype)
                first = self._tables[name].append(part[:1] if still else part)
            rows.append(first + np.arange(clips) * (not still))
        self.rows: Int[np.ndarray, "video clip"] = np.array(rows)
        self.owners = np.searchsorted(self.rows[:, 0], np.arange(self.rows.max() + 1), "right") - 1
        """The video that each row is a clip of."""

    def take(
        self,
        rows: Int[np.ndarray, "*batch clip"],
        bulk: torch.dtype = torch.float32,
        regions: bool = True,
    ) -> Features:
        """`bulk` is the regions' type: under mixed precision, widening them is wasted work."""
        parts = {
            name: table.take(rows, bulk if name in BULKY else torch.float32)
            for name, table in self._tables.items()
            if regions or name not in BULKY
        }
        return Features(**parts)

    def sample(self, rows: Int[np.ndarray, " clip"], regions: int) -> Features:
        """Clips to take statistics from. Regions are bulky, so only the first few have theirs."""
        tables = self._tables.items()
        return Features(**{n: t.take(rows[:regions] if n in BULKY else rows) for n, t in tables})


class TextBank:
    """The questions' vectors. A word that is encoded alone is kept once."""

    def __init__(
        self,
        questions: Sequence[tuple[str, ...]],
        language: Language,
        device: torch.device,
        progress: Progress,
    ) -> None:
        self.device = device
        self._words, self._sentences = (
            DiskRows(language.root, device, torch.float16) for _ in "ws"
        )
        self._lengths = np.array([len(words) for words in questions])
        self._word_rows = np.zeros((len(questions), self._lengths.max()), np.int64)
        known: dict[Hashable, int] = {}
        for start in range(0, len(questions), CHUNK):
            chunk = questions[start : start + CHUNK]
            text = language.questions(chunk, keep=True, progress=progress)
            self._sentences.append(text.sentence)
            for i, words in enumerate(chunk):
                if language.config.aligned:
                    for j, word in enumerate(words):
                        if word not in known:
                            known[word] = self._words.append(text.words[i, j : j + 1])
                    self._word_rows[start + i, : len(words)] = [known[word] for word in words]
                else:
                    first = self._words.append(text.words[i, : len(words)])
                    self._word_rows[start + i, : len(words)] = first + np.arange(len(words))

    def take(self, index: Int[np.ndarray, " batch"]) -> Text:
        lengths = self._lengths[index]
        present = np.arange(lengths.max()) < lengths[:, None]
        words = self._words.take(self._word_rows[index, : lengths.max()])
        return Text(words, self._sentences.take(index), on_device(present, self.device))
