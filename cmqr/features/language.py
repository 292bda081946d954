"""The text side of a backbone: questions and answers in, vectors out."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.features.encoder import unit
from cmqr.features.lineup import Lineup
from cmqr.features.records import Text
from cmqr.features.store_v1 import TextStoreV1
from cmqr.features.text_store import TextStore
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress, silent, while_wanted
from cmqr.support.recent import Recent
from cmqr.support.text import split_words

BATCH = 32
RECENT = 1024
FIRST_EMOJI = 0x2600


class Language:
    """`keep` is for data sets: their texts are encoded together, and stored on disk.

    A vector's last bits depend on its batch. So each question that a person asks is a batch of its
    own, and is never taken from that store: the same question always gets the same vectors.
    """

    def __init__(self, lineup: Lineup, root: Path, run: Path | None) -> None:
        self.config = config = lineup.config
        self.root = root
        self._lineup = lineup
        self._saved = {
            name: [TextStore(run, name), TextStoreV1(run, name)] if run else []
            for name in config.textual
        }
        # Format 1 names no revision, so it serves only the models that name none.
        self._older = {
            name: [] if name in config.revisions else [TextStoreV1(root, name)]
            for name in config.textual
        }
        self._recent = Recent[dict[str, Tensor]](RECENT)

    def questions(
        self, questions: Sequence[Sequence[str]], keep: bool = False, progress: Progress = silent
    ) -> Text:
        """Encodes questions, each given as its words."""
        words, wholes = [], []
        for batch in [questions] if keep else [[each] for each in questions]:
            vectors = self._fetch(self._needs(batch, ()), keep, progress)
            sentences = [" ".join(each) for each in batch]
            first = vectors[self.config.textual[0]]
            if self.config.aligned:
                words += [torch.cat([first[_caption(word)] for word in each]) for each in batch]
            else:
                words += [first[sentence][1:] for sentence in sentences]
            wholes.append(_whole(vectors, sentences))
        return Text.pad(words, torch.cat(wholes))

    def answers(
        self, answers: Sequence[str], keep: bool = False, progress: Progress = silent
    ) -> Float[Tensor, "answer sentence_width"]:
        """Encodes answers or options, in the space of `Text.sentence`."""
        vectors = self._fetch(self._needs((), answers), keep, progress)
        return _whole(vectors, [self._phrase(answer) for answer in answers])

    def copy(self, questions: Sequence[Sequence[str]], answers: Sequence[str], root: Path) -> None:
        """Copies these texts' vectors to the store under another root."""
        for name, vectors in self._fetch(self._needs(questions, answers), True, silent).items():
            TextStore(root, name).write_vectors(vectors)

    def check(self, text: str) -> None:
        """Refuses a script that the encoders would turn into unknown pieces, and so garble."""
        if text.isascii() or any("multilingual" in name for name in self.config.textual):
            return
        for letter in unicodedata.normalize("NFKC", text):
            script = unicodedata.name(letter, "unknown").split()[0]
            foreign = letter.isalpha() and script not in ("LATIN", "MODIFIER")
            if foreign or (unicodedata.category(letter) == "So" and ord(letter) >= FIRST_EMOJI):
                raise CmqrError(
                    f"This model reads English, and cannot read “{letter}” in “{text[:40]}”."
                )

    def _phrase(self, answer: str) -> str:
        phrase = " ".join(split_words(answer)) or answer
        return _caption(phrase) if self.config.aligned else phrase

    def _needs(
        self, questions: Sequence[Sequence[str]], answers: Sequence[str]
    ) -> dict[str, set[str]]:
        whole = {" ".join(words) for words in questions} | {self._phrase(a) for a in answers}
        needs = dict.fromkeys(self.config.textual, whole)
        if self.config.aligned:
            needs[self.config.video] = whole | {_caption(w) for words in questions for w in words}
        return needs

    def _fetch(
        self, needs: dict[str, set[str]], keep: bool, progress: Progress
    ) -> dict[str, dict[str, Tensor]]:
        found = {}
        for name, texts in needs.items():
            encode = partial(self._vectors, name, texts, keep, progress)
            found[name] = encode() if keep else self._recent.get((name, frozenset(texts)), encode)
        return found

    def _cache(self, name: str) -> TextStore:
        return TextStore(self.root, self._lineup.filed(name, name), cached=True)

    @torch.no_grad()
    def _vectors(
        self, name: str, texts: set[str], keep: bool, progress: Progress
    ) -> dict[str, Tensor]:
        found: dict[str, Tensor] = {}
        for store in self._saved[name] + ([self._cache(name), *self._older[name]] if keep else []):
            found |= store.read_vectors(list(texts - found.keys()))
        missing = sorted(texts - found.keys(), key=lambda text: (len(text), text))
        for start in while_wanted(range(0, len(missing), BATCH)):
            batch = missing[start : start + BATCH]
            encoded = self._lineup.encoder(name).encode_text(batch)
            fresh = {text: unit(rows).half() for text, rows in zip(batch, encoded, strict=True)}
            if keep:
                self._cache(name).write_vectors(fresh)
            found |= fresh
            progress(f"Encoding text with {name}", start + len(batch), len(missing))
        return found


def _caption(word: str) -> str:
    """The towers learnt from captions, and match a bare word to a picture less well."""
    return f"a photo of a {word}"


def _whole(vectors: dict[str, dict[str, Tensor]], texts: Sequence[str]) -> Tensor:
    towers = [torch.stack([tower[text][0] for text in texts]) for tower in vectors.values()]
    return torch.cat(towers, dim=1)
