"""Whether a question about something that is not there gets its caution, and no other does."""

import random
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cmqr.answers.cautions import ABSENT_ABOVE, absence
from cmqr.audit.findings import Finding, compared
from cmqr.data.examples import Examples
from cmqr.data.mentions import Mentions
from cmqr.data.things import THINGS
from cmqr.inference.predictor import Predictor

ASKED = ("what colour is the {}?", "where is the {}?", "what is the {} doing?")


def absence_tests(
    predictor: Predictor, examples: Examples, cautions: Iterable[Sequence[str]]
) -> Iterator[Finding]:
    """`cautions` are those that the examples' own answers got."""
    rng, mentions = random.Random(0), Mentions(examples.questions)
    about = {question.excerpt: question for question in examples.questions}
    present = [(video, name) for video, names in mentions.shown.items() for name in names]
    # The same things, so that the words give nothing away, and as many others.
    names = [name for _, name in present] + rng.choices(THINGS, k=len(present))
    absent = [(rng.choice(videos), name) for name in names if (videos := mentions.lacking(name))]
    if not absent:
        return
    questions = [
        about[video].reworded(text.format(name), ())
        for video, name in (*absent, *present)
        for text in ASKED
    ]
    asked = examples.with_more(questions, None)
    own, split = len(examples), len(examples) + len(ASKED) * len(absent)
    flagged = np.zeros(len(asked))
    flagged[:own] = ["absent" in each for each in cautions]
    for batch in predictor.batches(asked, np.arange(own, len(asked))):
        words = predictor(batch).trace.absent
        assert words is not None
        flagged[batch.index] = (absence(words) > ABSENT_ABOVE).cpu()
    forms = "Questions such as “what colour is the {thing}?”, for a thing that"
    for name, method, part in (
        ("absent things", f"{forms} no question speaks of in that video", slice(own, split)),
        ("present things", f"{forms} the video shows", slice(split, None)),
        ("ordinary questions", "The data set's own questions", slice(own)),
    ):
        method += ": how many get the “absent” caution?"
        yield compared(f"caution on {name}", method, flagged[part], {}, asked.origin_of[part])
