"""A video that is drawn when it is read."""

from collections.abc import Iterator

import numpy as np

from cmqr.video import Sampling, Source, Video
from cmqr.video.picture import Picture, to_jpeg
from cmqr.video.playback import RATE
from cmqr.video.video import PICTURE_SIZE


class Drawn(Source):
    worth_storing = False
    duration: float

    def draw(self, seconds: float, size: int) -> Picture:
        raise NotImplementedError

    def frames(self, sampling: Sampling) -> np.ndarray:
        times = self._times(sampling)
        return np.array([[self.draw(t, sampling.size) for t in clip] for clip in times])

    def read(self, sampling: Sampling) -> Video:
        times, end = self._times(sampling), self.duration
        keys = (self.draw(t, PICTURE_SIZE) for t in times[:, sampling.key_frame])
        return Video(self.frames(sampling), times, 0.0, end, end, tuple(map(to_jpeg, keys)))

    def shown_frames(self, longest: int) -> Iterator[tuple[float, Picture]]:
        for seconds in np.arange(0, self.duration, 1 / RATE).tolist():
            yield seconds, self.draw(seconds, min(longest, PICTURE_SIZE))

    def _times(self, sampling: Sampling) -> np.ndarray:
        count = sampling.clips * sampling.frames
        return ((np.arange(count) + 0.5) * self.duration / count).reshape(sampling.clips, -1)
