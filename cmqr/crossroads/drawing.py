"""Draws a script from above, at any size and any moment."""

import random
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from cmqr.crossroads.script import SHOT_SECONDS, SHOTS, Script
from cmqr.video.picture import Picture

PAINT = {"blue": "#2f7be0", "yellow": "#f6d32d", "purple": "#a352cc", "orange": "#f5822a"}
LENGTHS = {"car": 13, "van": 17, "bus": 24}
SKIES = {"sun": "#6ec1ff", "rain": "#33475e", "snow": "#ffffff", "dusk": "#8a2f6b"}
PLACES = ((27, 69), (22, 69), (17, 69), (12, 69))
FALLING = {"rain": 1.1, "snow": 0.15}
"""How far it falls in a second, as a share of the picture."""
LANE = 57
CANVAS = 960
GLASS, DARK = "#22303f", "#1b1f27"

Box = tuple[float, float, float, float]


class Pen:
    """Draws in hundredths of the picture, large, so that scaling down smooths the edges."""

    def __init__(self, width: float = 100, height: float = 100) -> None:
        self.units = width, height
        self.image = Image.new("RGBA", (round(width * CANVAS / 100), round(height * CANVAS / 100)))
        self.draw = ImageDraw.Draw(self.image)

    def box(self, box: Box, fill: str, radius: float = 0) -> None:
        self.draw.rounded_rectangle([v * CANVAS / 100 for v in box], radius * CANVAS / 100, fill)

    def disc(self, x: float, y: float, radius: float, fill: str) -> None:
        self.draw.ellipse(
            [v * CANVAS / 100 for v in (x - radius, y - radius, x + radius, y + radius)], fill
        )

    def at(self, size: int) -> Image.Image:
        width, height = (max(round(units * size / 100), 1) for units in self.units)
        return self.image.resize((width, height), Image.Resampling.BICUBIC)


@lru_cache(maxsize=32)
def _ground(size: int, red: bool) -> Image.Image:
    pen = Pen()
    pen.box((0, 0, 100, 100), "#a5cc8f")
    for fill, margin in (("#d9d5cb", 26), ("#4a505c", 36)):
        pen.box((0, margin, 100, 100 - margin), fill)
        pen.box((margin + 3, 0, 97 - margin, 100), fill)
    for along in (*range(1, 24, 8), *range(79, 100, 8)):
        pen.box((along, 49.6, along + 4.5, 50.4), "#e8e6df")
        pen.box((49.6, along, 50.4, along + 4.5), "#e8e6df")
    for across in range(38, 62, 4):
        for left in (30, 64):
            pen.box((left, across + 0.8, left + 6, across + 3.2), "#e8e6df")
    for left, top, right, bottom in ((3, 3, 25, 22), (76, 79, 97, 97)):
        pen.box((left + 0.8, top + 1, right + 0.8, bottom + 1), "#6f8468", 1)
        pen.box((left, top, right, bottom), "#b9b2a6", 1)
        pen.box((left + 2, top + 2, right - 2, bottom - 2), "#cfc9be", 0.6)
    for x, y, radius in ((8.0, 83, 5), (19, 91, 5.5), (6, 95, 3.5), (22, 80, 3)):
        pen.disc(x + 0.7, y + 0.9, radius, "#6f8468")
        pen.disc(x, y, radius, "#4f8f5b")
        pen.disc(x - radius / 4, y - radius / 4, radius / 2, "#68a871")
    pen.box((75, 3, 97, 24), "#8a8f99", 1)
    for bay in (77, 95):
        pen.box((bay - 0.3, 5, bay + 0.3, 22), "#e8e6df")
    pen.box((17, 27.5, 33, 34), DARK, 3)
    for x, lit, dim, on in (
        (20.4, "#ff2d2d", "#3a2528", red),
        (25, "", "#3a3425", False),
        (29.6, "#2fe06f", "#22382c", not red),
    ):
        pen.disc(x, 30.75, 2.6 if on else 1.6, lit if on else dim)
    return pen.at(size).convert("RGB")


@lru_cache(maxsize=128)
def _vehicle(size: int, vehicle: str, colour: str, eastbound: bool) -> Image.Image:
    length = LENGTHS[vehicle]
    pen = Pen(length, 8)
    for axle in (1.8, length - 4.4):
        pen.box((axle, 0, axle + 2.6, 8), DARK, 0.5)
    pen.box((0, 0.5, length, 7.5), PAINT[colour], 2.2 if vehicle == "car" else 1.2)
    screen = length - {"car": 5.2, "van": 4.6, "bus": 2.4}[vehicle]
    pen.box((screen, 1.4, screen + 1.8, 6.6), GLASS, 0.8)
    if vehicle == "car":
        pen.box((1.8, 1.7, 3, 6.3), GLASS, 0.6)
    if vehicle == "bus":
        for hatch in (3, 9.5, 16):
            pen.box((hatch, 2.8, hatch + 2.6, 5.2), "#f2f2ee", 0.4)
    for side in (1.7, 6.3):
        pen.disc(length - 0.7, side, 0.55, "#fffbe0")
    return pen.at(size) if eastbound else pen.at(size).rotate(180)


@lru_cache(maxsize=32)
def _motorbike(size: int, colour: str) -> Image.Image:
    pen = Pen(10, 18)
    pen.box((4, 0, 6, 18), DARK, 1)
    pen.box((2.2, 3, 7.8, 15.5), PAINT[colour], 2.6)
    pen.box((3.5, 9, 6.5, 14), DARK, 1.4)
    pen.box((0, 4.2, 10, 5.1), DARK, 0.45)
    return pen.at(size)


@lru_cache(maxsize=8)
def _person(size: int) -> Image.Image:
    pen = Pen(4.6, 4.6)
    pen.box((0, 0.6, 4.6, 4), "#0e8f9c", 1.7)
    pen.disc(2.3, 2.2, 1.15, "#4b3325")
    return pen.at(size)


@lru_cache(maxsize=16)
def _weather_board(size: int, weather: str) -> Image.Image:
    """No larger than the motorbike: weather over the whole frame would drown all other features."""
    pen = Pen(16, 12)
    pen.box((0, 0, 16, 12), DARK, 1.2)
    pen.box((0.5, 0.5, 15.5, 11.5), SKIES[weather], 0.8)
    if weather in ("sun", "dusk"):
        pen.disc(8, 6 if weather == "sun" else 7.5, 3, "#ffd21f" if weather == "sun" else "#ff8a3d")
        if weather == "dusk":
            pen.box((0.5, 8, 15.5, 11.5), "#3a1633", 0.8)
        return pen.at(size)
    for x, y, radius in ((5.2, 5, 1.7), (8, 4, 2.5), (10.8, 5, 1.7)):
        pen.disc(x, y, radius, "#aab6c4")
    for left in (5.2, 8, 10.8):
        if weather == "rain":
            pen.box((left - 0.35, 7.6, left + 0.35, 10.3), "#8fd0ff", 0.3)
        else:
            pen.disc(left, 9, 0.75, "#7fb2dd")
    return pen.at(size)


class Frame:
    """One moment at the crossroads. Places are in hundredths of the picture."""

    def __init__(self, size: int, red: bool) -> None:
        self.size, self.image = size, _ground(size, red).copy()

    def bystanders(self, motorbike: str | None, waiting: Iterable[int]) -> None:
        if motorbike:
            self._place(_motorbike(self.size, motorbike), 86, 13.5)
        for spot in waiting:
            self._place(_person(self.size), *PLACES[spot])

    def vehicle(self, vehicle: str, colour: str, eastbound: bool, along: float) -> None:
        sprite = _vehicle(self.size, vehicle, colour, eastbound)
        self._place(sprite, *((along, LANE) if eastbound else (100 - along, 100 - LANE)))

    def trails(self, start: float, end: float, offsets: Iterable[float], colour: str) -> None:
        """Lines along the eastbound lane."""
        draw, scale = ImageDraw.Draw(self.image), self.size / 100
        for offset in offsets:
            y = (LANE + offset) * scale
            draw.line((start * scale, y, end * scale, y), colour, max(round(0.8 * scale), 1))

    def weather(self, weather: str, seconds: float) -> None:
        """What falls is too fine to draw at the size that the model sees."""
        size, rng, draw = self.size, random.Random(0), ImageDraw.Draw(self.image, "RGBA")
        self._place(_weather_board(size, weather), 86.5, 88)
        for _ in range(90 if size > 128 and weather in FALLING else 0):
            x, y = rng.random() * size, (rng.random() + seconds * FALLING[weather]) % 1 * size
            if weather == "rain":
                draw.line((x, y, x - size / 150, y + size / 35), (220, 232, 245, 110))
            else:
                draw.ellipse((x, y, x + size / 130, y + size / 130), (255, 255, 255, 220))

    def _place(self, sprite: Image.Image, x: float, y: float) -> None:
        left, top = x * self.size / 100 - sprite.width / 2, y * self.size / 100 - sprite.height / 2
        self.image.paste(sprite, (round(left), round(top)), sprite)


def draw_frame(script: Script, seconds: float, size: int) -> Picture:
    number = min(int(seconds / SHOT_SECONDS), SHOTS - 1)
    shot, red = script.shots[number], number == script.incident
    frame = Frame(size, red)
    frame.bystanders(None if red else script.motorbike, shot.waiting)
    along = 8 + 84 * (seconds / SHOT_SECONDS - number + shot.lead)
    frame.vehicle(shot.vehicle, shot.colour, shot.eastbound, along)
    if script.weather:
        frame.weather(script.weather, seconds)
    return np.asarray(frame.image)
