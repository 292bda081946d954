"""Packs a data set's features into memory-mapped tables, from which a batch is one lookup."""

import tempfile
import weakref
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from cmqr.features.language import Language
from cmqr.features.records import BULKY, Features, Text
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress

CHUNK = 4096
PADDING = -1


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
        weakref.finalize(self, self._file.close)
        self._rows: Tensor | None = None

    def append(self, rows: Tensor) -> int:
        """Returns the first new row's number."""
        self.shape, self._rows = rows.shape[1:], None
        data = rows.to(self.dtype).contiguous().view(torch.uint8).numpy().ravel().data
        with _writing(self.folder):
            while data:
                data = data[self._file.write(data) :]
        self.count += len(rows)
        return self.count - len(rows)

    def take(self, index: Int[np.ndarray, "..."], dtype: torch.dtype = torch.float32) -> Tensor:
        if self._rows is None:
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
    """The questions' vectors. A question that is asked again is kept once, and so is a word that
    is encoded alone."""

    def __init__(self, language: Language, device: torch.device) -> None:
        self.language, self.device = language, device
        self._words = DiskRows(language.root, device, torch.float16)
        self._sentences = DiskRows(language.root, device, torch.float16)
        self._known_words: dict[str, int] = {}
        self._known: dict[tuple[str, ...], tuple[int, list[int]]] = {}
        """Each question's row of the sentences, and its rows of the words."""
        self._questions: list[tuple[str, ...]] = []

    def with_more(self, questions: Sequence[tuple[str, ...]], progress: Progress) -> TextBank:
        """A bank in which these follow its own questions. The two share their tables."""
        for chunk in _new_chunks(questions, self._known):
            text = self.language.questions(chunk, keep=True, progress=progress)
            first = self._sentences.append(text.sentence)
            for row, (words, vectors) in enumerate(zip(chunk, text.words, strict=True), first):
                self._known[words] = row, self._add_words(words, vectors)
        more = copy(self)
        more._questions = [*self._questions, *questions]
        return more

    def take(self, index: Int[np.ndarray, " batch"]) -> Text:
        sentences, words = zip(*(self._known[self._questions[i]] for i in index), strict=True)
        vectors, present = _take_padded(self._words, words)
        return Text(vectors, self._sentences.take(np.array(sentences)), present)

    def _add_words(self, words: Sequence[str], vectors: Tensor) -> list[int]:
        if not self.language.config.aligned:
            return list(range(self._words.append(vectors[: len(words)]), self._words.count))
        for place, word in enumerate(words):
            if word not in self._known_words:
                self._known_words[word] = self._words.append(vectors[place : place + 1])
        return [self._known_words[word] for word in words]


class OptionBank:
    """A vector for each distinct option."""

    def __init__(self, language: Language, device: torch.device) -> None:
        self.language, self._vectors = language, DiskRows(language.root, device, torch.float16)
        self._known = {"": PADDING}

    def add(self, options: Iterable[str], progress: Progress) -> None:
        for chunk in _new_chunks(options, self._known):
            first = self._vectors.append(self.language.answers(chunk, True, progress))
            self._known.update(zip(chunk, range(first, self._vectors.count), strict=True))

    def take(
        self, options: Sequence[Sequence[str]], width: int
    ) -> tuple[Float[Tensor, "batch option width"], Bool[Tensor, "batch option"]]:
        """Each question's options, padded to `width`, and which of them can be chosen."""
        rows = [[self._known[option] for option in each] for each in options]
        return _take_padded(self._vectors, rows, width)


def _new_chunks[Key: Hashable](texts: Iterable[Key], known: Container[Key]) -> list[list[Key]]:
    new = [text for text in dict.fromkeys(texts) if text not in known]
    return [new[start : start + CHUNK] for start in range(0, len(new), CHUNK)]


def _take_padded(
    table: DiskRows, rows: Sequence[Sequence[int]], width: int = 0
) -> tuple[Tensor, Tensor]:
    """The rows, padded to `width` or to the longest, and which of them are no padding."""
    index = np.full((len(rows), max(width, *map(len, rows))), PADDING)
    for padded, own in zip(index, rows, strict=True):
        padded[: len(own)] = own
    return table.take(index.clip(min=0)), on_device(index != PADDING, table.device)
