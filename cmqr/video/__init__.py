"""From a file to clips of frames, with their times."""

from cmqr.video.reader import read_video
from cmqr.video.source import Source, Stored, VideoFile
from cmqr.video.video import Sampling, Video

__all__ = ["Sampling", "Source", "Stored", "Video", "VideoFile", "read_video"]
