"""Which work waits for which. Each kind has its own lane, so a slow kind holds up no quick one."""

import math

from viz.server.workers import Jobs, Lane

PATIENCE_SECONDS = 10
"""A page that waits for a job asks after it several times a second, or once from a hidden tab."""


class Lanes:
    def __init__(self, shared: bool) -> None:
        self.asking, self.encoding = Lane(urgent=True), Lane(urgent=True)
        self.testing, self.rendering, self.browsing = Lane(), Lane(), Lane(2, urgent=True)
        self.parsing = Lane(urgent=True)
        # On one's own machine an evaluation delays nobody, and is worth coming back to.
        self.evaluations = Jobs(PATIENCE_SECONDS if shared else math.inf)
        self.trainings = Jobs(PATIENCE_SECONDS)

    def stop(self) -> None:
        for workers in vars(self).values():
            workers.stop()
