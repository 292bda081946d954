"""From the reader's responses to the columns that the network takes."""

from collections.abc import Sequence

import torch

from cmqr.answers.distribution import AnswerList, families_of
from cmqr.features.scene_reader import Response
from cmqr.model.close_reading import SLOTS
from cmqr.model.records import Reading
from cmqr.support.text import normalise_answer


def as_reading(
    responses: Sequence[Response | None], lists: Sequence[AnswerList], listed: int, width: int
) -> Reading:
    """Lays the responses out by column. A row with no response had no scene to read."""
    shape = len(responses), listed + SLOTS * lists[0].open
    present = torch.ones(shape, dtype=torch.bool)
    places: list[tuple[int, int]] = []
    unlisted: list[tuple[str, ...]] = []
    for row, (response, answers) in enumerate(zip(responses, lists, strict=True)):
        written = [normalise_answer(each) for each in response.answers] if response else []
        if not answers.open:
            places += [(row, column) for column in range(len(written))]
            unlisted.append(())
            continue
        own = tuple(dict.fromkeys(each for each in written if each not in answers.columns))
        columns = {each: listed + slot for slot, each in enumerate(own)}
        places += [(row, columns.get(each) or answers.columns[each]) for each in written]
        present[row, listed + len(own) : -1] = False
        unlisted.append(own)

    given = [response for response in responses if response]
    likelihood, by_piece = torch.zeros(shape), torch.zeros(shape)
    if given:
        where = tuple(torch.tensor(places).T)
        log_probs = torch.cat([response.log_probs for response in given])
        lengths = torch.cat([response.lengths for response in given])
        likelihood = likelihood.index_put(where, log_probs.exp(), accumulate=True)
        by_piece = by_piece.index_put(where, (log_probs / (lengths - 1).clamp(min=1)).exp())
    states = torch.stack([r.state.float() if r else torch.zeros(width + 1) for r in responses])
    seen = torch.tensor([float(response is not None) for response in responses])
    families = families_of(lists, unlisted, shape[1])
    return Reading(states, seen, likelihood, by_piece, families, present, tuple(unlisted))
