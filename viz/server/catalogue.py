"""The data sets that one running app offers, each with the models that it can be opened with."""

from collections.abc import Sequence
from pathlib import Path

from cmqr import CmqrError
from cmqr.crossroads import World, find_crossing
from cmqr.data.folder import VideoFolder
from cmqr.evaluation.run import load_run
from cmqr.inference.checkpoint import find_checkpoint
from viz.server.datasets import Dataset, OpenRun
from viz.server.models import ModelCatalogue, numbered

CROSSROADS = ["crossroads-plain", "crossroads-causal"]


class DatasetCatalogue:
    def __init__(self, models: ModelCatalogue) -> None:
        self.models, self.offered = models, dict[str, Dataset]()

    def __call__(self, name: str) -> Dataset:
        if name not in self.offered:
            raise CmqrError(f"This app does not offer the data set “{name}”.")
        return self.offered[name]

    def free_name(self, name: str, dataset: Dataset) -> str:
        """For answers whose model is not here, so that no other model's explanation is theirs."""
        taken = {*self.models.offered, *dataset.checkpoints}
        return next(each for each in numbered(name) if each not in taken)

    def offer_run(self, folder: Path, videos: Sequence[Path]) -> None:
        """Runs of one question file are one data set, so that they can be compared."""
        run = load_run(folder)
        fresh = Dataset(run.dataset, [], self.models, VideoFolder(videos) if videos else None)
        dataset = self.offered.setdefault(f"run-{run.dataset.replace(':', '-')}", fresh)
        if (folder / "checkpoint").exists():
            own = find_checkpoint(folder / "checkpoint" / run.checkpoint)
            self.models(name := self.models.offer_folder(own, folder))
        else:
            name = self.free_name(f"{run.checkpoint} ({folder.resolve().name})", dataset)
            dataset.unexplained.add(name)
        dataset.checkpoints.append(name)
        dataset.opened[name] = OpenRun(run)

    def offer_crossroads(self) -> None:
        for split, when in (("shifted", "after"), ("test", "before")):
            questions = World().questions(split)  # type: ignore[arg-type]
            self.offered[f"crossroads-{split}"] = Dataset(
                f"Crossroads, {when} the shift", CROSSROADS, self.models, find_crossing, questions
            )
