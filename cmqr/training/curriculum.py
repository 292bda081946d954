"""What comes before the network learns to answer: its selector, the readings, and absence."""

from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator

from cmqr.data.examples import Examples
from cmqr.data.order import order_questions
from cmqr.data.presence import Presence, presence_questions
from cmqr.data.question import Question
from cmqr.data.splicing import reel_rows
from cmqr.model import Network
from cmqr.model.cmqr import Cmqr
from cmqr.support.hardware import processes_here
from cmqr.support.progress import Progress
from cmqr.training.parts import teach_absence, teach_selector
from cmqr.training.presets import TrainingConfig
from cmqr.training.scenes import Scenes, read_scenes, select_scenes

REELS_EACH = 8
SAMPLE_READINGS = 4096


@dataclass(frozen=True, eq=False)
class Curriculum:
    """The questions that the network learns to answer, with those that were derived."""

    examples: Examples
    scenes: Scenes | None = None


def prepare(
    network: Network,
    train: Examples,
    given: list[Question],
    config: TrainingConfig,
    accelerator: Accelerator,
    progress: Progress,
    fresh: bool,
) -> Curriculum:
    """Trains and freezes the separate parts. `given` are the data set's own usable questions."""
    if not isinstance(network, Cmqr):
        return Curriculum(train)
    examples, rng = train, np.random.default_rng(config.seed)
    network.eval()
    distinct = len({(question.excerpt, question.text) for question in given})
    if network.selector is not None and config.part_epochs:
        reels = order_questions(given, int(config.order * distinct), REELS_EACH, config.seed)
        teach_selector(network, train, reels, config, progress)
        answered = [reel for reel in reels[::REELS_EACH] if reel.question.answer]
        rows, _ = reel_rows(train, answered, rng)
        examples = examples.with_more([reel.question for reel in answered], rows, progress)

    lessons: dict[int, Presence] = {}
    if network.absence is not None and config.part_epochs:
        derived = presence_questions(given, int(config.presence * distinct), config.seed)
        lessons = dict(enumerate(derived, len(examples)))
        ordinary = rng.permutation(len(examples))[: len(derived) // 2].tolist()
        lessons |= {i: Presence(examples.questions[i]) for i in ordinary}
        examples = examples.with_more([each.question for each in derived], None, progress)

    scenes = None
    if network.shapes.reads:
        masks = select_scenes(network, examples)
        if accelerator.num_processes > 1:
            mine = slice(accelerator.local_process_index, None, processes_here())
            read_scenes(examples, masks, progress, mine)
            accelerator.wait_for_everyone()
        scenes = Scenes(masks, read_scenes(examples, masks, progress))
        if fresh:
            sample = scenes.states(rng.permutation(len(examples))[:SAMPLE_READINGS])
            network.centring("reading").fit(sample.to(train.device))
    if lessons:
        teach_absence(network, examples, lessons, scenes, config, progress)
    for part in network.separate_parts():
        part.requires_grad_(False)
    torch.manual_seed(config.seed)
    return Curriculum(examples, scenes)
