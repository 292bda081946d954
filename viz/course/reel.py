"""The one question that lessons 6 and 7 put to the shipped model."""

from cmqr.explain.datapoint import Datapoint
from cmqr.inference.checkpoint import DEFAULT
from viz.course.lesson import Models
from viz.examples import examples

QUESTION = "what is lying on the floor?"


def ask_reel(models: Models) -> Datapoint:
    return models(DEFAULT).ask(examples()["reel"].source, QUESTION)
