"""Decodes chosen frames, and as few others as the codec allows."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from cmqr.video import mpeg4
from cmqr.video.ffmpeg import open_stream
from cmqr.video.h264 import FrameNumbering
from cmqr.video.packets import Packets

WORTH_SEEKING = 300
"""Packets. Fewer than this are quicker to read past."""
REORDER_DEPTH = 16
SKIPPABLE = ("h264", "hevc")
"""Decoders that can be told, packet by packet, to skip a frame that no other depends on."""


class Cursor:
    """Reads a stream's packets by their numbers, which only go up."""

    def __init__(self, path: Path, index: Packets, files: ExitStack) -> None:
        self.path, self.index, self.files = path, index, files
        self.seekable = True
        self._open()
        self.codec = self.stream.cctx
        self.numbering = FrameNumbering(self.codec.extradata) if self.codec.name == "h264" else None

    def _open(self) -> None:
        self.container, self.stream = self.files.enter_context(open_stream(self.path))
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
        stamps, position = self.index.stamps, self.index.positions[number]
        with suppress(av.FFmpegError):
            for earlier in (number, number - WORTH_SEEKING) if position else ():
                self.container.seek(int(stamps[earlier]), stream=self.stream)
                packets = self._demux()
                packet = next((each for each in packets if (each.pos or 0) >= position), None)
                if packet and packet.pos == position and packet.pts in (None, stamps[number]):
                    self.number, self.packets = number, chain([packet], packets)
                    return True
        return False


def _runs(packets: Packets, frames: list[int]) -> list[tuple[int, dict[int, int]]]:
    """Each key packet to decode from, with the frames that it leads to, by their packets."""
    keys, seconds, known = np.flatnonzero(packets.is_key), packets.seconds, packets.order_is_known
    # Frames that are told apart by counting are exact only when counted from the start.
    may_skip = known or len(seconds) > 4 * WORTH_SEEKING
    runs: list[tuple[int, dict[int, int]]] = []
    for frame in frames:
        packet = int(packets.shown[frame])
        usable = (keys <= packet * may_skip) & (seconds[keys] <= seconds[packet])
        key = int(keys[max(np.flatnonzero(usable), default=0)])
        if not runs or key > max(runs[-1][1]) + REORDER_DEPTH * (not known):
            runs.append((key, {}))
        runs[-1][1][packet] = frame
    return runs


def decode(path: Path, packets: Packets, frames: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
    """Yields each of `frames` with its picture, one at a time, so that memory stays flat."""
    with ExitStack() as files:
        cursor = Cursor(path, packets, files)
        for key, wanted in _runs(packets, frames):
            with suppress(av.FFmpegError):
                yield from _decode_run(cursor, key, wanted)
            if wanted:
                raise packets.damaged(min(wanted))
            cursor.codec.flush_buffers()


def _decode_run(
    cursor: Cursor, key: int, wanted: dict[int, int]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decodes from one key frame on, and takes each frame out of `wanted` as it is found."""
    index, codec = cursor.index, cursor.codec
    known = index.order_is_known
    faults: list[int] = []

    def pictures() -> Iterator[av.VideoFrame]:
        packets = cursor.read(key, max(wanted) + (0 if known else REORDER_DEPTH))
        for number, packet in mpeg4.unpacked(packets) if codec.name == "mpeg4" else packets:
            if number == key:
                index.restore_settings(number, packet)
            if cursor.numbering and cursor.numbering.skips(packet, index.is_key[number]):
                faults.append(number)
            if known and codec.name in SKIPPABLE:
                codec.skip_frame = "DEFAULT" if number in wanted else "NONREF"
            # A picture comes out with its packet's stamp, and a file's own stamps may repeat.
            packet.pts = packet.dts = number
            yield from codec.decode(packet)
        yield from codec.decode(None)

    for counted, picture in enumerate(pictures(), key):
        origin = counted if picture.pts is None else picture.pts
        packet = origin if known else counted
        if picture.is_corrupt and (packet in wanted or picture.pict_type != PictureType.B):
            faults.append(origin)
        if packet in wanted:
            # A frame is drawn from those before it, so a fault lasts until the next key frame.
            for fault in faults:
                if fault <= origin and not index.is_key[fault + 1 : origin + 1].any():
                    raise index.damaged(max(fault - 1, 0))
            yield wanted.pop(packet), picture
