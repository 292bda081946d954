"""The network that training starts from: a new one fitted to the data, or a checkpoint's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from cmqr.answers.distribution import AnswerList
from cmqr.data.examples import Examples
from cmqr.data.mentions import once_each
from cmqr.data.question import Question
from cmqr.data.things import SIGHTS, THINGS
from cmqr.inference.checkpoint import Checkpoint
from cmqr.model import Network, Shapes, build
from cmqr.model.cmqr import Cmqr
from cmqr.model.config import Task, route
from cmqr.support.progress import Progress
from cmqr.support.text import normalise_answer
from cmqr.training.presets import Preset, TrainingConfig

LARGEST_COUNT = 1000
SAMPLE_CLIPS = 8192
SAMPLE_REGIONS = 256
SAMPLE_QUESTIONS = 4096


def tasks_in(
    questions: Sequence[Question], inherited: Sequence[Task] = (), regress: bool = True
) -> tuple[Task, ...]:
    """The heads that these questions will train. A reader counts in words, and does not regress."""
    marked: set[Task] = {
        "count" if q.counting and regress else "open" for q in questions if not q.options
    }
    return tuple(
        sorted({*inherited, *(route(q.words, q.options, {*marked, *inherited}) for q in questions)})
    )


def answer_list(
    questions: Sequence[Question], tasks: Sequence[Task], config: TrainingConfig
) -> list[str]:
    """The open-ended answers, commonest first. A question that is there twice counts once."""
    ranked = Counter(
        answer
        for q in once_each(questions)
        if route(q.words, q.options, tasks) == "open"
        for answer in q.answers
    ).most_common()
    too_rare = ranked[config.answers][1] if len(ranked) > config.answers else 0
    kept = [answer for answer, count in ranked if count > too_rare]
    kept = kept or [answer for answer, _ in ranked[: config.answers]]
    return list(dict.fromkeys([*kept, *THINGS, *SIGHTS])) if config.everyday else kept


def right_columns(
    question: Question, task: Task, listed: AnswerList, unlisted: Sequence[str] = ()
) -> list[int]:
    """The columns of the accepted answers that a head can give, the preferred one first."""
    if task == "count":
        counts = [int(each) for each in question.answers[:1] if each.isdecimal()]
        return [count for count in counts if count <= LARGEST_COUNT]
    if task == "choice":
        options = [normalise_answer(option) for option in question.options]
        return [options.index(each) for each in question.answers if each in options]
    slots = {answer: len(listed.labels) + slot for slot, answer in enumerate(unlisted)}
    columns = (listed.columns.get(each, slots.get(each)) for each in question.answers)
    return [column for column in columns if column is not None]


def start_network(
    preset: Preset, train: Examples, parent: Checkpoint | None, progress: Progress
) -> tuple[Network, list[str]]:
    """Fine-tuning keeps the parent's weights, means and answers, and adds the new answers."""
    reader = train.backbone.reader
    inherited, before = (parent.answers, parent.config.shapes) if parent else ((), None)
    tasks = tasks_in(train.questions, before.tasks if before else (), regress=reader is None)
    answers = list(
        dict.fromkeys([*inherited, *answer_list(train.questions, tasks, preset.training)])
    )
    rng = np.random.default_rng(preset.training.seed)
    clips = rng.permutation(np.unique(train.clips.rows))[:SAMPLE_CLIPS]
    features = train.clips.sample(clips, SAMPLE_REGIONS)
    text = train.texts.take(rng.permutation(len(train))[:SAMPLE_QUESTIONS])

    widths = {name: part.shape[-1] for name, part in features.parts().items()}
    counted = [q for q in train.questions if route(q.words, q.options, tasks) == "count"]
    counts = [n for q in counted for n in right_columns(q, "count", AnswerList(()))]
    if reader is not None:
        beginnings = reader.beginnings(answers or ["none"])
        widths["reading"] = 2 * (beginnings.shape[1] - 2)
    shapes = Shapes(
        clips=preset.backbone.clips,
        frames=preset.backbone.frames,
        widths=widths | {"words": text.words.shape[-1], "sentence": text.sentence.shape[-1]},
        aligned=preset.backbone.aligned,
        answers=len(answers),
        tasks=tasks,
        largest_count=max([*counts, before.largest_count if before else 1]),
    )
    torch.manual_seed(preset.training.seed)
    network = build(preset.model, shapes).to(train.device)

    options = list(dict.fromkeys(o for q in train.questions for o in q.options if o))
    texts = [*answers, *options[:SAMPLE_QUESTIONS]]
    vectors = text.sentence[:0]
    if texts:
        vectors = train.backbone.language.answers(texts, True, progress).to(train.device)
    network.head.answer_vectors.copy_(vectors[: len(network.head.answer_vectors)])
    if isinstance(network, Cmqr) and network.close_reading is not None:
        network.close_reading.beginnings.copy_(beginnings[: len(answers)])
    if parent is None:
        network.start_from(features, text, vectors)
    else:
        state = network.state_dict()
        for name, weights in parent.network.state_dict().items():
            if name in state and name not in ("temperature", "wording.log_factor"):
                # Only the answer list grows, and it grows at its end.
                (state[name][: len(weights)] if weights.ndim else state[name]).copy_(weights)
    if isinstance(network, Cmqr) and preset.model.contrast:
        things = train.backbone.language.answers(THINGS + SIGHTS, True, progress)
        network.contrast_with(things.float().to(train.device))
    return network, answers
