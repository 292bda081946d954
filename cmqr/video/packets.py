"""Works out a file's timeline from its packets. Headers are often missing or wrong."""

from array import array
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from jaxtyping import Bool, Float, Int

from cmqr.support.errors import CmqrError
from cmqr.video import mpeg4
from cmqr.video.ffmpeg import JOINABLE, layout_of, open_stream
from cmqr.video.timeline import Timeline

TRUSTED_DURATION = ("mov", "matroska", "avi")
STAMPED_IN_FILE_ORDER = ("avi", "asf")
SETTINGS: tuple[Any, ...] = ("palette", "new_extradata")
"""What a packet may bring along that holds for the packets after it too."""
JUMP = 10.0
"""Seconds. A clock that leaps further ahead than this is another recording's, as in FFmpeg."""
SLACK = 0.25
"""Seconds. Sound that overhangs the picture by less than this is an encoder's padding."""

Seconds = Float[np.ndarray, " packet"]


@dataclass(frozen=True, eq=False)
class Packets:
    """The picture stream's packets. A packet's number is its place in the file."""

    timeline: Timeline
    shown: Int[np.ndarray, " frame"]
    """The packet of each frame."""
    stamps: Int[np.ndarray, " packet"]
    positions: Int[np.ndarray, " packet"]
    is_key: Bool[np.ndarray, " packet"]
    seconds: Seconds
    order_is_known: bool
    """False where a container, such as AVI, stamps reordered frames in the order of the file.
    The nth picture out of the decoder then takes the nth packet's time."""
    settings: dict[str, dict[int, Any]]

    def damaged(self, packet: int) -> CmqrError:
        return self.timeline.damaged(max(self.seconds[packet], 0))

    def restore_settings(self, number: int, packet: av.Packet) -> None:
        """Gives a packet what the decoder would have learnt from those that were passed over."""
        for changes in self.settings.values():
            if (latest := max((at for at in changes if at <= number), default=number)) < number:
                packet.set_sidedata(changes[latest])


@dataclass
class _Scan:
    """What one pass over a file saw."""

    count: int = 0
    rows: array[int] = field(default_factory=lambda: array("q"))
    """Each picture packet's numbers, end to end. As tuples, an hour of them takes 20 MB."""
    planes: list[mpeg4.Planes] = field(default_factory=list)
    settings: dict[str, dict[int, Any]] = field(default_factory=dict)
    sound: tuple[float, float] = (np.inf, -np.inf)
    sound_seconds: float = 0.0
    reached: float = 0.0

    @property
    def unbroken_sound(self) -> tuple[float, float]:
        silent = self.sound[1] - self.sound[0] - self.sound_seconds
        return self.sound if silent < JUMP / 2 else (np.inf, -np.inf)


def _scan(container: InputContainer, stream: VideoStream) -> _Scan:
    scan, is_mpeg4 = _Scan(), stream.cctx.name == "mpeg4"
    sounds = {each.index for each in container.streams.audio}
    for packet in container.demux():
        if not packet.size:
            continue
        stamp, length = packet.dts if packet.pts is None else packet.pts, packet.duration or 0
        tick = float(packet.time_base or 0)
        start, end = (stamp or 0) * tick, ((stamp or 0) + length) * tick
        scan.reached = max(scan.reached, end)
        if packet.stream_index == stream.index:
            for kind in SETTINGS:
                if packet.has_sidedata(kind):
                    scan.settings.setdefault(kind, {})[scan.count] = packet.get_sidedata(kind)
            if is_mpeg4:
                scan.planes.append(mpeg4.planes_in(bytes(packet)))
            clock = stamp if packet.dts is None else packet.dts
            flags = packet.is_keyframe, packet.is_discard, packet.pts is None, stamp is None
            scan.rows.extend((stamp or 0, clock or 0, packet.pos or 0, length, *flags))
            scan.count += 1
        elif packet.stream_index in sounds and stamp is not None and not packet.is_discard:
            scan.sound = min(scan.sound[0], start), max(scan.sound[1], end)
            scan.sound_seconds += end - start
    return scan


def read_packets(path: Path) -> Packets:
    with open_stream(path) as (container, stream):
        scan, layout = _scan(container, stream), layout_of(container)
        tick, usual = float(stream.time_base or 1), 1 / float(stream.guessed_rate or 25)
        claimed = (container.duration or 0) / av.time_base
        reorders = bool(stream.cctx.has_b_frames)
    empty = CmqrError(f"{path.name} holds no frames; it may be cut short.")
    if not scan.rows:
        raise empty

    stamps, clock, positions, lengths, *marks = np.reshape(scan.rows, (scan.count, -1)).T
    is_key, hidden, unstamped, timeless = (flag.astype(bool) for flag in marks)
    known = not unstamped.any() and not (reorders and layout in STAMPED_IN_FILE_ORDER)
    # AVI has a slot of time for each packet, and its other stamps are FFmpeg's guesses.
    seconds, joins = (clock if layout == "avi" else stamps) * tick, []
    if layout in JOINABLE and not timeless.any():
        joins = _joins(clock * tick, usual, scan.unbroken_sound)
        seconds = _end_to_end(seconds, clock * tick, joins, usual)
    on_the_files_clock = not joins
    if not known and len(np.unique(seconds)) == len(seconds):
        seconds = np.sort(seconds)
    elif not known:
        seconds, on_the_files_clock = np.arange(len(seconds)) * usual, False
    if layout == "mpeg":
        # Only some frames are stamped there, and a stamp may land on the frame before its own.
        seconds = _evened(seconds, usual, within=1)
    if scan.planes:
        is_b, blank, idle = mpeg4.decoded_as(scan.planes)
        is_key, hidden = is_key & ~is_b & ~blank, hidden | blank
        order = mpeg4.display_order(is_b, idle)
        if not known or (np.diff(seconds[order]) <= 0).any():
            evened = _evened(np.sort(seconds[order]), usual, within=mpeg4.LONGEST_DELAY)
            seconds[order], known = evened, True
    is_key[0] |= not is_key.any()

    # An edit list hides packets, and a stream joined midway starts with some that cannot decode.
    shown = np.flatnonzero(~hidden & (seconds >= seconds[is_key.argmax()]))
    if not len(shown):
        raise empty
    shown = shown[np.argsort(seconds[shown], kind="stable")]
    cut_short = layout in TRUSTED_DURATION and claimed - scan.reached > max(0.5, 0.05 * claimed)
    times = seconds[shown] - seconds[shown[0]]
    duration = 0.0
    if len(times) > 1:
        duration = float(times[-1] + (lengths[shown[-1]] * tick or times[-1] - times[-2]))
    start = 0.0
    if on_the_files_clock:
        sound = scan.sound[0] - seconds[shown[0]], scan.sound[1] - seconds[shown[0]]
        start, end = _with_sound(duration, sound, clock_may_jump=layout in JOINABLE)
        duration = (duration if cut_short else end) - start
    timeline = Timeline(path.name, times - start, duration, is_key[shown], cut_short)
    seconds = seconds - seconds[shown[0]] - start
    return Packets(timeline, shown, stamps, positions, is_key, seconds, known, scan.settings)


def _joins(clock: Seconds, usual: float, sound: tuple[float, float]) -> list[int]:
    """The packets at which another recording starts. A pause with `sound` all through is none."""
    steps = np.diff(clock)
    paused = (sound[0] - SLACK <= clock[:-1]) & (clock[1:] <= sound[1] + SLACK)
    leaps = (steps > max(JUMP, 4 * usual)) & ~paused
    return (np.flatnonzero(leaps | (steps < -2.5 * usual)) + 1).tolist()


def _end_to_end(seconds: Seconds, clock: Seconds, joins: list[int], usual: float) -> Seconds:
    # FFmpeg guesses a missing stamp from the next packet, which may lie across a join.
    astray = np.abs(seconds - clock) > max(JUMP, 4 * usual)
    parts = np.split(np.where(astray, clock + usual, seconds), joins)
    for before, after in pairwise(parts):
        after += before.max() + usual - after.min()
    return np.concatenate(parts)


def _evened(seconds: Seconds, usual: float, within: int) -> Seconds:
    """A steady rate, if no frame is more than `within` frames away from it."""
    steady = seconds.min(initial=np.inf) + seconds.argsort(kind="stable").argsort() * usual
    return steady if (np.abs(steady - seconds) < (within + 0.5) * usual).all() else seconds


def _with_sound(
    duration: float, sound: tuple[float, float], clock_may_jump: bool
) -> tuple[float, float]:
    """Where a player starts and ends, in seconds from the first frame."""
    first, last = map(float, sound)
    if clock_may_jump and (last < -JUMP or first > duration + JUMP):
        return 0.0, duration
    return first if first < -SLACK else 0.0, last if last > duration + SLACK else duration
