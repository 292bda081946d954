"""The order of frames in MPEG-4 Part 2 (DivX, Xvid), whose stamps are often in the file's order.

A frame is coded as a plane. A B-plane is stored after the plane that it is shown before. To suit
AVI, an encoder may pack the two into one packet, and fill the packet left over with an empty plane.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
import numpy as np
from jaxtyping import Bool, Int

PLANE = re.compile(b"\0\0\1\xb6(.)", re.DOTALL)
B_PLANE = 2
EMPTY_PLANE_BYTES = 7
LONGEST_DELAY = 4
"""Frames. An encoder that waits for its B-planes leaves up to this many slots of time empty."""

Mask = Bool[np.ndarray, " packet"]


class Planes(NamedTuple):
    number: int
    starts_with_b: bool
    empty: bool


def planes_in(packet: bytes) -> Planes:
    kinds = [start[0] >> 6 for start in PLANE.findall(packet)]
    return Planes(len(kinds), kinds[:1] == [B_PLANE], len(packet) <= EMPTY_PLANE_BYTES)


def decoded_as(packets: list[Planes]) -> tuple[Mask, Mask, Mask]:
    """For each packet: whether it yields a B-frame, yields no frame, and takes up no time.

    A packed B-plane is decoded in the next packet's turn.
    """
    rows, held = [], False
    for planes in packets:
        is_b = held or planes.starts_with_b
        idle = not held and not planes.number
        rows.append((is_b, idle or (not held and planes.empty), idle))
        held = planes.number > 1 or (held and planes.starts_with_b)
    is_b_frame, blank, takes_no_time = np.array(rows).T
    return is_b_frame, blank, takes_no_time


def unpacked(packets: Iterable[tuple[int, av.Packet]]) -> Iterator[tuple[int, av.Packet]]:
    """One plane to a packet. The decoder does this only if it has seen the encoder's signature."""
    held = b""
    for number, packet in packets:
        body = bytes(packet)
        starts = [plane.start() for plane in PLANE.finditer(body)]
        if len(starts) > 1:
            packet, held = _padded(body[: starts[1]]), body[starts[1] :]
        elif held:
            packet, held = _padded(held), body if planes_in(body).starts_with_b else b""
        elif not starts and len(body) <= EMPTY_PLANE_BYTES:
            continue
        yield number, packet


def _padded(body: bytes) -> av.Packet:
    """A decoder reads past a packet's end, and only a packet made by its size has zeros there."""
    packet = av.Packet(len(body))
    packet.update(body)
    return packet


def display_order(is_b: Mask, idle: Mask) -> Int[np.ndarray, " frame"]:
    """The packets that take up time, as they are shown: any other frame follows its B-frames."""
    timed = np.flatnonzero(~idle)
    return timed[np.lexsort((~is_b[timed], np.cumsum(~is_b[timed])))]
