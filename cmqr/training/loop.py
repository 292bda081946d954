"""The training loop. Accelerate puts it on a CPU, a GPU or several."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from cmqr.data.examples import Examples, in_batches
from cmqr.inference.predictor import Predictor
from cmqr.model import Network
from cmqr.model.config import Task, route
from cmqr.support.progress import Progress
from cmqr.training.augment import Augmenter
from cmqr.training.curriculum import Curriculum
from cmqr.training.curves import write_points
from cmqr.training.losses import Objective
from cmqr.training.presets import TrainingConfig
from cmqr.training.schedule import learning_rate
from cmqr.training.start import right_columns
from cmqr.training.state import History, load_state, save_state
from cmqr.training.validation import validation_scores

STEPS_AN_EPOCH = 20


class Trainer:
    """Every epoch seeds its own randomness, so nothing but weights and moments carries over."""

    def __init__(
        self,
        network: Network,
        answers: Sequence[str],
        curriculum: Curriculum,
        config: TrainingConfig,
        accelerator: Accelerator,
    ) -> None:
        self.network, self.answers, self.config = network, answers, config
        self.accelerator = accelerator
        self.average, self.best = (deepcopy(network).eval().requires_grad_(False) for _ in range(2))
        predictor, questions = Predictor(network, answers), curriculum.examples.questions
        self.tasks = np.array([route(q.words, q.options, network.shapes.tasks) for q in questions])
        written = (
            [each.answers for each in curriculum.scenes.responses] if curriculum.scenes else None
        )
        self.usable = np.flatnonzero(
            [
                bool(right_columns(question, task, predictor.listed, written[i] if written else ()))
                for i, (question, task) in enumerate(zip(questions, self.tasks, strict=True))
            ]
        )
        mixed = accelerator.mixed_precision == "bf16" and accelerator.autocast_handler.enabled
        bulk = torch.bfloat16 if mixed else torch.float32
        self.augment = Augmenter(curriculum, predictor, config, bulk)
        self.batch = min(config.batch, max(len(self.usable) // STEPS_AN_EPOCH, 4))

        weights = [each for each in network.parameters() if each.requires_grad]
        groups = [
            {"params": [w for w in weights if w.ndim == 2], "weight_decay": config.weight_decay},
            {"params": [w for w in weights if w.ndim != 2], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, fused=accelerator.device.type != "mps")
        self.objective, self.stepper = accelerator.prepare(
            Objective(network, config), self.optimizer
        )

    def fit(
        self,
        val: Examples,
        folder: Path,
        recipe: str,
        progress: Progress,
        start: Predictor | None = None,
    ) -> History:
        """Trains on from the state in `folder`, if any, and leaves the best candidate in `best`.

        `start`, the model that is being fine-tuned, is a candidate too: epoch 0.
        """
        modules: dict[str, torch.nn.Module] = {
            "now": self.network,
            "average": self.average,
            "best": self.best,
        }
        path = folder / "state.safetensors"
        history = (
            load_state(path, recipe, modules, self.optimizer) if path.exists() else History(recipe)
        )
        self.accelerator.wait_for_everyone()

        def plot(epoch: int, points: dict[str, float]) -> None:
            if self.accelerator.is_main_process:
                write_points(folder / "tensorboard", epoch, points)

        if start is not None and not history.scores:
            history.start = self._validate(start, val)
            plot(0, {"validation/score": history.start})
        for epoch in range(len(history.scores), self.config.epochs):
            history.losses.append(loss := self.train_epoch(epoch, history.losses, progress))
            history.scores.append(self._validate(Predictor(self.average, self.answers), val))
            if history.best_epoch == epoch + 1:
                self.best.load_state_dict(self.average.state_dict())
            plot(epoch + 1, {"train/loss": loss, "validation/score": history.scores[-1]})
            if self.accelerator.is_main_process:
                save_state(path, history, modules, self.optimizer)
        if start is not None and history.best_epoch == 0:
            self.best = start.network
        return history

    def train_epoch(self, epoch: int, losses: Sequence[float], progress: Progress) -> float:
        config, accelerator = self.config, self.accelerator
        rank, processes = accelerator.process_index, accelerator.num_processes
        order = np.random.default_rng([config.seed, epoch])
        batches = in_batches(order.permutation(self.usable), self.tasks, self.batch)
        rng = np.random.default_rng([config.seed, epoch, rank + 1])
        torch.manual_seed(rng.integers(2**31))
        pull = 2 / (len(batches) + 1) if config.average else 1.0
        total = torch.zeros((), device=accelerator.device)
        self.objective.train()
        for step, number in enumerate(order.permutation(len(batches)), epoch * len(batches)):
            index, task = batches[number]
            mine = np.resize(index, max(len(index), processes))[rank::processes]
            done = step / (config.epochs * len(batches))
            total += self.step(mine, task, rng, done, learning_rate(config, done, losses), pull)
            progress("Training", step + 1, config.epochs * len(batches))
        return float(accelerator.reduce(total, "mean")) / len(batches)

    def step(
        self,
        index: np.ndarray,
        task: Task,
        rng: np.random.Generator,
        done: float,
        rate: float,
        pull: float,
    ) -> torch.Tensor:
        """One update. `pull` is how far the average moves towards the new weights."""
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        loss = self.objective(self.augment(index, task, rng), done)
        self.accelerator.backward(loss)
        self.accelerator.clip_grad_norm_(self.network.parameters(), 5.0)
        self.stepper.step()
        self.stepper.zero_grad()
        with torch.no_grad():
            torch._foreach_lerp_(
                list(self.average.parameters()), list(self.network.parameters()), pull
            )
        return loss.detach()

    def _validate(self, predictor: Predictor, val: Examples) -> float:
        accelerator = self.accelerator
        mine = np.arange(len(val))[accelerator.process_index :: accelerator.num_processes]
        scores = validation_scores(predictor, val, mine)
        total = accelerator.reduce(
            torch.tensor(float(sum(scores)), device=accelerator.device), "sum"
        )
        return float(total) / len(val)
