"""Filters, sorts and pages a run's cases. Each takes one pass over arrays that are made once."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.marks import Mark
from cmqr.evaluation.slices import Members
from cmqr.support.errors import CmqrError

Column = Literal[
    "case", "video", "question", "answer", "prediction", "confidence", "no_video_prediction"
]


class CaseFilter(BaseModel):
    filters: dict[str, str] = {}
    """From a dimension, such as `first word`, to one of its slices."""
    search: str = Field(default="", max_length=200)
    sort: Column = "case"
    """A case's key is a digest, so this order mixes the videos, and a page is a fair sample."""
    descending: bool = False


class Browser:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.cases = analysis, analysis.cases
        self._orders: dict[str, np.ndarray] = {}

    @cached_property
    def outcomes(self) -> Members:
        right, blind = (
            self.cases[column].to_numpy() > 0 for column in ("correct", "no_video_correct")
        )
        chosen = {"wrong": ~right, "right": right, "right without the video": right & blind}
        return {name: np.flatnonzero(mask) for name, mask in chosen.items()}

    @cached_property
    def _text(self) -> list[str]:
        columns = self.cases[["id", "video", "question", "prediction", "answers", "options"]]
        return [
            "\n".join((*texts, *answers, *options)).casefold()
            for *texts, answers, options in zip(
                *(c.tolist() for _, c in columns.items()), strict=True
            )
        ]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self.cases.case.tolist())}

    def find(
        self, query: CaseFilter, more: Mapping[str, Members], marks: Sequence[Mark] = ()
    ) -> pd.Index:
        """The matching cases' row numbers in the run.

        `more` adds dimensions, such as tags, and the search looks in `marks` too.
        """
        dimensions = {**self.analysis.dimensions, "outcome": self.outcomes, **more}
        votes = np.zeros(len(self.cases), int)
        for dimension, name in query.filters.items():
            if dimension not in dimensions:
                raise CmqrError(f"Cases cannot be filtered by {dimension} yet.")
            votes[dimensions[dimension].get(name, [])] += 1
        chosen = votes == len(query.filters)
        for term in query.search.casefold().split():
            matches = np.array([term in text for text in self._text], bool)
            marked = {mark.case_key for mark in marks if term in mark.text.casefold()}
            matches[[self._positions[key] for key in marked & self._positions.keys()]] = True
            chosen &= matches
        if query.sort not in self._orders:
            column = self.cases[query.sort].reset_index(drop=True)
            self._orders[query.sort] = column.sort_values(kind="stable").index.to_numpy()
        order = self._orders[query.sort][:: -1 if query.descending else 1]
        return self.cases.index[order[chosen[order]]]
