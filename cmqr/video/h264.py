"""Finds lost frames in H.264, which FFmpeg paints over with no error.

Frames that others are drawn from carry a running number (`frame_num`, ITU-T H.264 7.4.3). It tells
a loss from a pause in the recording, which time stamps cannot.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import av

SLICE, IDR_SLICE, SEQUENCE_SET, PICTURE_SET = 1, 5, 7, 8
HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)
INTRA = 2


class Bits:
    """Reads a unit's fields, and raises `ValueError` past its end."""

    def __init__(self, unit: bytes) -> None:
        body = unit[1:].replace(b"\0\0\3", b"\0\0")
        self.value, self.left = int.from_bytes(body), 8 * len(body)

    def take(self, count: int) -> int:
        self.left -= count
        taken = self.value >> self.left
        self.value -= taken << self.left
        return taken

    def golomb(self) -> int:
        return self.take(2 * (self.left - self.value.bit_length()) + 1) - 1


class Sequence(NamedTuple):
    number_bits: int
    separate_planes: bool
    gaps_allowed: bool


class FrameNumbering:
    """Follows the numbers of a stream's packets, which it is given in order from a key frame."""

    def __init__(self, extradata: bytes | None) -> None:
        self.sequences: dict[int, Sequence] = {}
        self.sequence_of: dict[int, int] = {}
        self.expected: set[int] = set()
        self.length_bytes = 0
        self._configure(extradata or b"")

    def skips(self, packet: av.Packet, is_key: bool) -> bool:
        """Whether a frame is missing before this one. What cannot be parsed is left to FFmpeg."""
        if packet.has_sidedata("new_extradata"):
            self._configure(bytes(packet.get_sidedata("new_extradata")))
        with suppress(ValueError, KeyError):
            for unit in _units(bytes(packet), self.length_bytes):
                if unit[0] & 31 in (SLICE, IDR_SLICE):
                    return self._follow(unit, is_key)
                self._learn(unit)
        self.expected = set()
        return False

    def _follow(self, unit: bytes, is_key: bool) -> bool:
        bits = Bits(unit[:32])
        _, kind, picture_set = bits.golomb(), bits.golomb(), bits.golomb()
        sequence = self.sequences[self.sequence_of[picture_set]]
        bits.take(2 * sequence.separate_planes)
        number, fresh = bits.take(sequence.number_bits), unit[0] & 31 == IDR_SLICE
        lost = bool(self.expected) and number not in self.expected
        if unit[0] >> 5:
            self.expected = {number, (number + 1) % 2**sequence.number_bits}
            if kind % 5 == INTRA:  # It may tell the decoder to count afresh.
                self.expected.add(1)
        return lost and not (is_key or fresh or sequence.gaps_allowed)

    def _configure(self, extradata: bytes) -> None:
        """MP4 and Matroska list the parameter sets, and put a length before each unit."""
        with suppress(ValueError, IndexError):
            if extradata[:1] != b"\1":
                for unit in _units(extradata, 0):
                    self._learn(unit)
                return
            self.length_bytes, at = (extradata[4] & 3) + 1, 5
            for mask in (31, 255):
                count, at = extradata[at] & mask, at + 1
                for _ in range(count):
                    start, at = at + 2, at + 2 + int.from_bytes(extradata[at : at + 2])
                    self._learn(extradata[start:at])

    def _learn(self, unit: bytes) -> None:
        if unit[0] & 31 == SEQUENCE_SET:
            name, sequence = _sequence_set(Bits(unit))
            self.sequences[name] = sequence
        elif unit[0] & 31 == PICTURE_SET:
            bits = Bits(unit)
            name = bits.golomb()
            self.sequence_of[name] = bits.golomb()


def _units(data: bytes, length_bytes: int, longest: int = 1024) -> Iterator[bytes]:
    """The start of each unit, which follows its length or else a start code."""
    at = 0
    while at < len(data):
        if length_bytes:
            start = at + length_bytes
            at = start + int.from_bytes(data[at:start])
        elif (found := data.find(b"\0\0\1", at)) >= 0:
            start = at = found + 3
        else:
            return
        if unit := data[start : start + longest]:
            yield unit


def _sequence_set(bits: Bits) -> tuple[int, Sequence]:
    """Section 7.3.2.1.1, as far as the flag that allows gaps."""
    profile, name, separate_planes = bits.take(24) >> 16, bits.golomb(), False
    if profile in HIGH_PROFILES:
        full_chroma = bits.golomb() == 3
        separate_planes = full_chroma and bool(bits.take(1))
        bits.golomb(), bits.golomb(), bits.take(1)
        for table in range((12 if full_chroma else 8) * bits.take(1)):
            if bits.take(1):
                _skip_scaling_list(bits, 16 if table < 6 else 64)
    number_bits, ordering = bits.golomb() + 4, bits.golomb()
    if number_bits > 16:
        raise ValueError("not a sequence parameter set")
    if ordering == 0:
        bits.golomb()
    elif ordering == 1:
        bits.take(1), bits.golomb(), bits.golomb()
        for _ in range(bits.golomb()):
            bits.golomb()
    bits.golomb()
    return name, Sequence(number_bits, separate_planes, bool(bits.take(1)))


def _skip_scaling_list(bits: Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.golomb()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if not scale:
            return
