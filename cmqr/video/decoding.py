"""Decodes chosen frames, and as few others as the codec allows."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np

from cmqr.video.container import open_video
from cmqr.video.timeline import Timeline

WORTH_SEEKING = 300
"""Packets. Fewer than this are quicker to read past."""
REORDER_DEPTH = 16
SKIPPABLE = ("h264", "hevc")
"""Decoders that can be told, packet by packet, to skip a frame that no other depends on."""


class Cursor:
    """Reads a stream's packets by their numbers, which only go up."""

    def __init__(self, path: Path, timeline: Timeline, files: ExitStack) -> None:
        self.path, self.timeline, self.files = path, timeline, files
        self.seekable = True
        self._open()
        self.codec = self.stream.codec_context

    def _open(self) -> None:
        self.container, self.stream = self.files.enter_context(open_video(self.path))
        self.number, self.packets = 0, self._demux()

    def _demux(self) -> Iterator[av.Packet]:
        return (packet for packet in self.container.demux(self.stream) if packet.size)

    def read(self, first: int, last: int) -> Iterator[tuple[int, av.Packet]]:
        if self.seekable and first - self.number > WORTH_SEEKING and not self._seek(first):
            self.seekable = False
            self._open()
        while self.number <= last and (packet := next(self.packets, None)) is not None:
            self.number += 1
            if self.number > first:
                yield self.number - 1, packet

    def _seek(self, number: int) -> bool:
        """Some containers land late, so it backs off, and succeeds only on the very packet."""
        stamps, position = self.timeline.stamps, self.timeline.positions[number]
        with suppress(av.FFmpegError):
            for earlier in (number, number - WORTH_SEEKING) if position else ():
                self.container.seek(int(stamps[earlier]), stream=self.stream)
                packets = self._demux()
                packet = next((each for each in packets if (each.pos or 0) >= position), None)
                if packet and packet.pos == position and packet.pts in (None, stamps[number]):
                    self.number, self.packets = number, chain([packet], packets)
                    return True
        return False


def _runs(timeline: Timeline, frames: list[int]) -> list[tuple[int, dict[int, int]]]:
    """Each key packet to decode from, with the frames that it leads to, by their packets."""
    keys, stamps = np.flatnonzero(timeline.is_key), timeline.stamps
    follow = timeline.stamps_follow_frames
    # Frames that are told apart by counting are exact only when counted from the start.
    may_skip = follow or len(stamps) > 4 * WORTH_SEEKING
    runs: list[tuple[int, dict[int, int]]] = []
    for frame in frames:
        packet = int(timeline.packets[frame])
        usable = (keys <= packet * may_skip) & ((stamps[keys] <= stamps[packet]) | (not follow))
        key = int(keys[max(np.flatnonzero(usable), default=0)])
        if not runs or key > max(runs[-1][1]) + REORDER_DEPTH * (not follow):
            runs.append((key, {}))
        runs[-1][1][packet] = frame
    return runs


def decode(
    path: Path, timeline: Timeline, frames: list[int]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Yields each of `frames` with its picture, one at a time, so that memory stays flat."""
    with ExitStack() as files:
        cursor = Cursor(path, timeline, files)
        for key, wanted in _runs(timeline, frames):
            with suppress(av.FFmpegError):
                yield from _decode_run(cursor, key, wanted)
            if wanted:
                raise timeline.damaged(timeline.times[min(wanted.values())])
            cursor.codec.flush_buffers()


def _decode_run(
    cursor: Cursor, key: int, wanted: dict[int, int]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decodes from one key frame on, and takes each frame out of `wanted` as it is found."""
    timeline, codec = cursor.timeline, cursor.codec
    follow = timeline.stamps_follow_frames
    by_stamp = {int(timeline.stamps[packet]): packet for packet in wanted}

    def pictures() -> Iterator[av.VideoFrame]:
        for number, packet in cursor.read(key, max(wanted) + (0 if follow else REORDER_DEPTH)):
            if follow and codec.name in SKIPPABLE:
                codec.skip_frame = "DEFAULT" if number in by_stamp.values() else "NONREF"
            yield from codec.decode(packet)
        yield from codec.decode(None)

    for counted, picture in enumerate(pictures(), key):
        packet = by_stamp.get(picture.pts or 0) if follow else counted
        if packet in wanted and not picture.is_corrupt:
            yield wanted.pop(packet), picture
