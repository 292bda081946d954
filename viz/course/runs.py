"""The trainings of lessons 8 and 9. Each runs once, in a process of its own, and is kept."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmqr
from cmqr.support.files import cache_dir, replacing
from cmqr.support.progress import Progress, silent
from viz.course.lesson import Settings

WORKER = "cmqr.crossroads.worker"


@dataclass(frozen=True)
class Run:
    lesson: str
    settings: Settings

    @property
    def name(self) -> str:
        return "-".join(map(str, (self.lesson, *self.settings.values())))

    def results(self) -> Any | None:
        try:
            return json.loads(self._path.read_bytes())
        except OSError, ValueError:
            return None

    def train(self, scratch: Path | None = None, progress: Progress = silent) -> Any:
        """The results. `progress` stops the training by raising."""
        if (kept := self.results()) is not None:
            return kept
        environment = os.environ | {"OMP_NUM_THREADS": "1", "CMQR_DEVICE": "cpu"}
        home = Path(cmqr.__file__).parent.parent
        progress("Starting", 0, 1)
        with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
            command = [sys.executable, "-m", WORKER, self.lesson, json.dumps(self.settings), folder]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, env=environment, cwd=home
            ) as process:
                try:
                    for line in process.stdout or ():
                        if isinstance(report := json.loads(line), dict):
                            with replacing(self._path) as draft:
                                draft.write_bytes(line)
                            return report
                        progress(*report)
                finally:
                    process.kill()
        raise cmqr.CmqrError("Training stopped early; the terminal that runs the app says why.")

    @property
    def _path(self) -> Path:
        return cache_dir() / "experiments" / cmqr.__version__ / f"{self.name}.json"
