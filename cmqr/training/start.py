"""The network that training starts from: a new one fitted to the data, or a checkpoint's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from cmqr.checkpoint import Checkpoint
from cmqr.data.examples import Examples
from cmqr.data.question import Question
from cmqr.data.things import THINGS
from cmqr.model import Network, Shapes, build
from cmqr.model.config import Task, route
from cmqr.progress import Progress
from cmqr.text import normalise_answer
from cmqr.training.presets import Preset, TrainingConfig

LARGEST_COUNT = 1000
SAMPLE_CLIPS = 8192
SAMPLE_REGIONS = 256
SAMPLE_QUESTIONS = 4096


def tasks_in(questions: Sequence[Question], inherited: Sequence[Task] = ()) -> tuple[Task, ...]:
    """The heads that these questions will train."""
    marked: set[Task] = {"count" if q.counting else "open" for q in questions if not q.options}
    return tuple(
        sorted({*inherited, *(route(q.words, q.options, {*marked, *inherited}) for q in questions)})
    )


def answer_list(
    questions: Sequence[Question], tasks: Sequence[Task], config: TrainingConfig
) -> list[str]:
    """The open-ended answers, commonest first."""
    ranked = Counter(
        q.answer for q in questions if route(q.words, q.options, tasks) == "open"
    ).most_common()
    too_rare = ranked[config.answers][1] if len(ranked) > config.answers else 0
    kept = [answer for answer, count in ranked if count > too_rare]
    kept = kept or [answer for answer, _ in ranked[: config.answers]]
    return list(dict.fromkeys([*kept, *THINGS])) if config.everyday else kept


def targets_of(
    questions: Sequence[Question], tasks: Sequence[Task], answers: Sequence[str]
) -> np.ndarray:
    """Each question's right candidate, or -1 if its head cannot give that answer."""
    numbers = {answer: number for number, answer in enumerate(answers)}

    def target(question: Question) -> int:
        task, answer = route(question.words, question.options, tasks), question.answer
        if task == "choice":
            return [normalise_answer(option) for option in question.options].index(answer)
        if task == "count":
            return int(answer) if answer.isdecimal() and int(answer) <= LARGEST_COUNT else -1
        return numbers.get(answer, -1)

    return np.array([target(question) for question in questions])


def start_network(
    preset: Preset, train: Examples, parent: Checkpoint | None, progress: Progress
) -> tuple[Network, list[str]]:
    """Fine-tuning keeps the parent's weights, means and answers, and adds the new answers."""
    inherited, before = (parent.answers, parent.config.shapes) if parent else ((), None)
    tasks = tasks_in(train.questions, before.tasks if before else ())
    answers = list(
        dict.fromkeys([*inherited, *answer_list(train.questions, tasks, preset.training)])
    )
    rng = np.random.default_rng(preset.training.seed)
    clips = rng.permutation(np.unique(train.clips.rows))[:SAMPLE_CLIPS]
    features = train.clips.sample(clips, SAMPLE_REGIONS)
    text = train.texts.take(rng.permutation(len(train))[:SAMPLE_QUESTIONS])

    widths = {name: part.shape[-1] for name, part in features.parts().items()}
    counted = [q for q in train.questions if route(q.words, q.options, tasks) == "count"]
    counts = targets_of(counted, tasks, ()).tolist()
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
    if parent is None:
        network.start_from(features, text, vectors)
    else:
        state = network.state_dict()
        for name, weights in parent.network.state_dict().items():
            if name in state and name != "temperature":
                # Only the answer list grows, and it grows at its end.
                (state[name][: len(weights)] if weights.ndim else state[name]).copy_(weights)
    return network, answers
