"""What one running app stands on, put together from its command line."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cmqr import CmqrError
from cmqr.crossroads import find_crossing
from cmqr.crossroads.film import FILMS
from cmqr.inference.checkpoint import DEFAULT, find_checkpoint, shipped
from cmqr.video import Source, VideoFile
from viz.examples import examples
from viz.server.catalogue import DatasetCatalogue
from viz.server.datasets import OwnFiles
from viz.server.lanes import Lanes
from viz.server.models import ModelCatalogue
from viz.server.scratch import Scratch
from viz.server.uploads import UploadedFile, Uploads


class AppState:
    def __init__(
        self,
        checkpoints: Sequence[str] = (),
        runs: Sequence[Path] = (),
        questions: Path | None = None,
        videos: Sequence[Path] = (),
        shared: bool = False,
        predictions: Sequence[Path] = (),
    ) -> None:
        """Whatever the user named is opened now, so that a mistake in it shows at once."""
        if predictions and not questions:
            raise CmqrError("--predictions needs --questions, the file with the right answers.")
        if questions and not (videos or predictions):
            raise CmqrError("--questions needs --videos, the folder that its videos are in.")
        self.shared = shared
        self.examples = examples()
        self.site: dict[str, Any] | None = None
        """While a static site is written, what its page has in its data that the app's has not."""
        self.scratch = Scratch()
        self.uploads = Uploads(self.scratch.folder)
        self.lanes = Lanes(shared)
        self.progress: dict[str, dict[str, object]] = {}
        """For each visitor who waits for a search or a black box, how far it is."""
        self.first_answer = threading.Event()
        self.models = ModelCatalogue()
        self.datasets = DatasetCatalogue(self.models)

        own = None if questions is None else OwnFiles(questions, videos, [], self.models)
        asked = own.asked.questions if own else ()
        named = [self.models.offer(name, asked) for name in dict.fromkeys(checkpoints)]
        for name in sorted(shipped(), key=lambda name: name != DEFAULT):
            self.models.offer_folder(find_checkpoint(name))
        if own:
            for path in predictions:
                own.add_predictions(self.datasets.free_name(path.name, own), path)
            own.checkpoints += dict.fromkeys([*named, DEFAULT] if videos else [])
            self.datasets.offered["own"] = own
        for folder in runs:
            self.datasets.offer_run(folder, videos)
        self.datasets.offer_crossroads()
        self.only_predictions = bool(predictions) and not named
        """If so the app opens on the Errors page, and loads no backbone until one is asked for."""
        for name in named:
            self.models(name)

    def source(self, video: str, visitor: str, span: tuple[float, float] | None = None) -> Source:
        """`video` is example:NAME, crossroads:NAME, film:NAME, upload:TOKEN or case:DATASET:KEY."""
        kind, _, name = video.partition(":")
        source: Source
        if kind == "example" and name in self.examples:
            source = self.examples[name].source
        elif kind == "crossroads":
            source = find_crossing(name)
        elif kind == "film" and name in FILMS:
            source = FILMS[name]
        elif kind == "upload":
            source = UploadedFile(self.uploads.find(name, visitor))
        elif kind == "case":
            dataset, _, key = name.partition(":")
            source = self.datasets(dataset).source_of(key)
        else:
            raise CmqrError("There is no such video here.")
        # A visitor's ranges are endless, so their features are not put on disk.
        return UploadedFile(source.path, span) if span and isinstance(source, VideoFile) else source

    def close(self) -> None:
        self.lanes.stop()
        self.scratch.close()
