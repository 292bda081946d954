"""The models that one running app offers. Visitors name them, and never give a path or a module."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from cmqr import CmqrError, Explainer
from cmqr.adapters.loading import is_checkpoint, load
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.data.question import Question
from cmqr.inference.checkpoint import (
    find_checkpoint,
    load_checkpoint,
    name_of,
    read_config,
    shipped,
)
from cmqr.support.hardware import best_device
from cmqr.support.recent import Recent


@dataclass(frozen=True)
class Place:
    """A checkpoint's folder, and its run's if that has its own feature store."""

    folder: Path
    run: Path | None = None


class ModelCatalogue:
    def __init__(self) -> None:
        self.offered: dict[str, Place | Explainer] = {}
        """A checkpoint loads when it is first used. Any other model is held as it was opened."""
        self._loaded = Recent[Explainer](64)

    @property
    def first(self) -> str:
        return next(iter(self.offered))

    def offer(self, name: str, questions: Sequence[Question] = ()) -> str:
        """Takes what the command line names, and returns the name that visitors use."""
        if is_checkpoint(name):
            return self.offer_folder(find_checkpoint(name))
        model = load(name).for_questions(questions)
        return self._add(model.name, model)

    def offer_folder(self, folder: Path, run: Path | None = None) -> str:
        place = Place(folder.resolve(), run)
        return self._add(name_of(place.folder) + (f" ({run.resolve().name})" if run else ""), place)

    def _add(self, base: str, entry: Place | Explainer) -> str:
        # The lessons and the examples go by the shipped names, so nothing else may take one.
        taken = {each: Place(find_checkpoint(each).resolve()) for each in shipped()} | self.offered
        name = next(each for each in numbered(base) if taken.get(each, entry) == entry)
        self.offered[name] = entry
        return name

    def __call__(self, name: str) -> Explainer:
        if (entry := self.offered.get(name)) is None:
            raise CmqrError(f"This app does not offer the checkpoint “{name}”.")
        if isinstance(entry, Explainer):
            return entry
        return self._loaded.get(
            name,
            lambda: NetworkExplainer(load_checkpoint(entry.folder, best_device()), run=entry.run),
        )

    def folder(self, name: str) -> Path | None:
        entry = self.offered[name]
        return entry.folder if isinstance(entry, Place) else None

    def is_generated(self, name: str) -> bool:
        """Whether the model can see only the crossroads world."""
        folder = self.folder(name)
        return folder is not None and read_config(folder).backbone.video == "pixels"


def numbered(name: str) -> Iterator[str]:
    """The name, and then the names for its namesakes."""
    yield name
    yield from (f"{name} {number}" for number in count(2))
