"""Draws a script from above, at any size and any moment."""

import random
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from cmqr.crossroads.script import SHOT_SECONDS, SHOTS, Script
from cmqr.video.picture import Picture

PAINT = {"blue": "#2f7be0", "yellow": "#f6d32d", "purple": "#a352cc", "orange": "#f5822a"}
LENGTHS = {"car": 13, "van": 17, "bus": 24}
TINTS = {"rain": ("#33475e", 0.22), "snow": ("#eef4fa", 0.16), "dusk": ("#4a2450", 0.26)}
GROUND = {"snow": "#e9eff3", "rain": "#7fa583", "sun": "#a5cc8f", "dusk": "#94b283"}
PLACES = ((27, 69), (22, 69), (17, 69), (12, 69))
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
def _ground(size: int, weather: str, red: bool) -> Image.Image:
    pen = Pen()
    pen.box((0, 0, 100, 100), GROUND[weather])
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
        pen.disc(x, y, radius, "#f7fafc" if weather == "snow" else "#4f8f5b")
        pen.disc(
            x - radius / 4,
            y - radius / 4,
            radius / 2,
            "#ffffff" if weather == "snow" else "#68a871",
        )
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


def _fall(image: Image.Image, weather: str, seconds: float) -> None:
    """Rain or snow. Too fine to draw at the size that the model sees, where the tint remains."""
    size, rng, draw = image.width, random.Random(0), ImageDraw.Draw(image, "RGBA")
    for _ in range(90 if size > 128 else 0):
        x, y = (
            rng.random() * size,
            (rng.random() + seconds * (1.1 if weather == "rain" else 0.15)) % 1 * size,
        )
        if weather == "rain":
            draw.line((x, y, x - size / 150, y + size / 35), (220, 232, 245, 110))
        else:
            draw.ellipse((x, y, x + size / 130, y + size / 130), (255, 255, 255, 220))


def draw_frame(script: Script, seconds: float, size: int) -> Picture:
    number = min(int(seconds / SHOT_SECONDS), SHOTS - 1)
    shot, red = script.shots[number], number == script.incident
    image = _ground(size, script.weather, red).copy()

    def place(sprite: Image.Image, x: float, y: float) -> None:
        corner = round(x * size / 100 - sprite.width / 2), round(y * size / 100 - sprite.height / 2)
        image.paste(sprite, corner, sprite)

    if script.motorbike and not red:
        place(_motorbike(size, script.motorbike), 86, 13.5)
    for spot in shot.waiting:
        place(_person(size), *PLACES[spot])
    along = 8 + 84 * (seconds / SHOT_SECONDS - number + shot.lead)
    vehicle = _vehicle(size, shot.vehicle, shot.colour, shot.eastbound)
    place(vehicle, *((along, 57) if shot.eastbound else (100 - along, 43)))
    if script.weather in TINTS:
        tint, share = TINTS[script.weather]
        image = Image.blend(image, Image.new("RGB", image.size, tint), share)
    if script.weather in ("rain", "snow"):
        _fall(image, script.weather, seconds)
    return np.asarray(image)
