"""The lessons as their pages get them. What is slow is computed once for all the tests."""

from functools import cache

import cmqr
from cmqr.crossroads import World
from cmqr.crossroads.experiment import shift_test
from viz.course import LESSONS, replies
from viz.course.runs import Run

models = cache(cmqr.load)


def result(name, **settings):
    return replies.result(LESSONS[name], models, LESSONS[name].checked(settings))


def trained(name, **settings):
    return Run(name, LESSONS[name].checked(settings)).train()


@cache
def shipped_shift():
    """The shipped crossroads models are lesson 8's, with the motorbike at 98% and seed 0."""
    return {
        kind: shift_test(models(f"crossroads-{kind}").checkpoint, World())
        for kind in ("plain", "causal")
    }
