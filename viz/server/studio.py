"""Everything that one running app offers. Visitors name these things; they never give a path."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path

from cmqr import CmqrError, Explainer
from cmqr.checkpoint import DEFAULT, find_checkpoint, load_checkpoint, name_of, read_config, shipped
from cmqr.crossroads import World, find_crossing
from cmqr.data.folder import VideoFolder
from cmqr.evaluation.run import load_run
from cmqr.hardware import best_device
from cmqr.recent import Recent
from cmqr.video import Source, VideoFile
from viz.examples import examples
from viz.server.datasets import Dataset, Opened, OwnFiles
from viz.server.scratch import Scratch
from viz.server.uploads import UploadedFile, Uploads
from viz.server.workers import Jobs, Lane

CROSSROADS = ["crossroads-plain", "crossroads-causal"]
PATIENCE_SECONDS = 10
"""A page that waits for a job asks after it several times a second, or once from a hidden tab."""


class Studio:
    def __init__(
        self,
        checkpoints: Sequence[str] = (),
        runs: Sequence[Path] = (),
        questions: Path | None = None,
        videos: Sequence[Path] = (),
        shared: bool = False,
    ) -> None:
        """Whatever the user named is opened now, so that a mistake in it shows at once."""
        self.shared = shared
        self.scratch = Scratch()
        self.uploads = Uploads(self.scratch.folder)
        self.asking, self.encoding = Lane(urgent=True), Lane(urgent=True)
        self.testing, self.rendering, self.browsing = Lane(), Lane(), Lane(2, urgent=True)
        self.parsing = Lane(urgent=True)
        # On one's own machine an evaluation delays nobody, and is worth coming back to.
        self.evaluations = Jobs(PATIENCE_SECONDS if shared else math.inf)
        self.trainings = Jobs(PATIENCE_SECONDS)
        self.first_answer = threading.Event()
        self.places: dict[str, tuple[Path, Path | None]] = {}
        """Each checkpoint's folder, and the run's if it has its own feature store."""
        self.datasets: dict[str, Dataset] = {}
        self._models = Recent[Explainer](64)

        named = list(dict.fromkeys(self._offer(find_checkpoint(name)) for name in checkpoints))
        for name in sorted(shipped(), key=lambda name: name != DEFAULT):
            self._offer(find_checkpoint(name))
        library = VideoFolder(videos) if videos else None
        if questions is not None:
            usable = list(dict.fromkeys([*named, DEFAULT]))
            self.datasets["own"] = OwnFiles(questions, videos, usable, self.model)
        for folder in runs:
            run = load_run(folder)
            name = self._offer(find_checkpoint(folder / "checkpoint" / run.checkpoint), folder)
            fresh = Dataset(run.dataset, [], self.model, library)
            dataset = self.datasets.setdefault(f"run-{run.dataset.replace(':', '-')}", fresh)
            dataset.checkpoints.append(name)
            dataset.opened[name] = Opened(run)
            named.append(name)
        for split, title in (
            ("shifted", "Crossroads, after the shift"),
            ("test", "Crossroads, before the shift"),
        ):
            asked = World().questions(split)  # type: ignore[arg-type]
            self.datasets[f"crossroads-{split}"] = Dataset(
                title, CROSSROADS, self.model, find_crossing, asked
            )
        for name in named:
            self.model(name)

    @property
    def first(self) -> str:
        return next(iter(self.places))

    def _offer(self, folder: Path, run: Path | None = None) -> str:
        place = folder.resolve(), run
        base = name = name_of(place[0]) + (f" ({run.resolve().name})" if run else "")
        # The lessons and the examples go by the shipped names, so another folder may not take one.
        taken = {each: (find_checkpoint(each).resolve(), None) for each in shipped()} | self.places
        number = 1
        while taken.get(name, place) != place:
            number += 1
            name = f"{base} {number}"
        self.places[name] = place
        return name

    def model(self, name: str) -> Explainer:
        if name not in self.places:
            raise CmqrError(f"This app does not offer the checkpoint “{name}”.")
        folder, run = self.places[name]
        return self._models.get(
            name, lambda: Explainer(load_checkpoint(folder, best_device()), run=run)
        )

    def is_generated(self, name: str) -> bool:
        """Whether the checkpoint can see only the crossroads world."""
        return read_config(self.places[name][0]).backbone.video == "pixels"

    def dataset(self, name: str) -> Dataset:
        if name not in self.datasets:
            raise CmqrError(f"This app does not offer the data set “{name}”.")
        return self.datasets[name]

    def source(self, video: str, visitor: str, span: tuple[float, float] | None = None) -> Source:
        """`video` is example:NAME, crossroads:NAME, upload:TOKEN or case:DATASET:KEY."""
        kind, _, name = video.partition(":")
        source: Source
        if kind == "example" and name in examples():
            source = examples()[name].source
        elif kind == "crossroads":
            source = find_crossing(name)
        elif kind == "upload":
            source = UploadedFile(self.uploads.find(name, visitor))
        elif kind == "case":
            dataset, _, key = name.partition(":")
            source = self.dataset(dataset).source_of(key)
        else:
            raise CmqrError("There is no such video here.")
        # A visitor's ranges are endless, so their features are not put on disk.
        return UploadedFile(source.path, span) if span and isinstance(source, VideoFile) else source

    def close(self) -> None:
        for workers in vars(self).values():
            if isinstance(workers, Lane | Jobs):
                workers.stop()
        self.scratch.close()
