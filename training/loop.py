"""The training loop of a base, on Accelerate."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from itertools import batched
from statistics import fmean

import numpy as np
import torch
from accelerate import Accelerator, DistributedType
from accelerate.utils import broadcast_object_list, set_seed
from torch import Tensor, nn
from tqdm.auto import tqdm

from lexgraft.modeling import LexgraftConfig, LexgraftForTranslation
from lexgraft.modeling.architecture import Architecture
from lexgraft.modeling.batching import Batch
from lexgraft.modeling.devices import side_by_side

from .checkpoints import Checkpoints, Progress
from .data.loader import PoolBatcher, Position, stream
from .optimizers import make_optimizers, rate_factor
from .vmf import with_noise
from .workspace import Workspace

logger = logging.getLogger(__name__)
_REPORT_EVERY = 20  # steps; reading a loss makes a GPU wait


def new_model(workspace: Workspace) -> LexgraftForTranslation:
    recipe, english = workspace.recipe, workspace.english
    if unknown := set(recipe.model) - set(Architecture.__annotations__):
        raise ValueError(f"The recipe's model has an unknown setting: {', '.join(sorted(unknown))}.")
    config = LexgraftConfig(base_name=recipe.name, vector_size=english.width, **recipe.model)
    return LexgraftForTranslation(config, english)


class Run:
    """Every process sees the same stream and takes its own batches from it, so their number changes no step."""

    def __init__(self, workspace: Workspace, accelerator: Accelerator) -> None:
        self.workspace, self.accelerator, self.settings = workspace, accelerator, workspace.recipe.training
        set_seed(self.settings.seed)
        model = new_model(workspace)
        if workspace.recipe.start and not workspace.recipe.new_weights:
            model.load_state_dict(workspace.start.state_dict())
        self.model, *self.optimizers = accelerator.prepare(model, *make_optimizers(model, self.settings))
        set_seed(self.settings.seed, device_specific=True)
        is_alone = accelerator.distributed_type == DistributedType.NO and accelerator.device.type == "cpu"
        self._is_side_by_side = is_alone and not model.config.dropout  # threads would race for its random numbers
        self.checkpoints = Checkpoints(accelerator, workspace.folder / "checkpoints")
        self.progress = self.checkpoints.resume()

    def train(self) -> dict[str, Tensor]:
        """Go on from the last checkpoint to the end, and return the weights that validated best."""
        accelerator, settings, progress = self.accelerator, self.settings, self.progress
        if progress.share(settings) >= 1:
            logger.warning("The run in %s is finished, so nothing is trained.", self.workspace.folder)
            return self.checkpoints.best()
        batcher = PoolBatcher(self.workspace)
        validation, steps = batcher.validation(), self.steps(batcher)
        clock, is_quiet = time.monotonic() - progress.seconds, not accelerator.is_main_process
        totals = torch.zeros(2, device=accelerator.device)  # loss and words, since the last report

        with tqdm(desc="Training", total=settings.steps, initial=progress.step, disable=is_quiet) as bar:
            while progress.share(settings) < 1:
                if progress.share(settings) >= 1 - settings.noisy and not progress.is_noisy:
                    progress.is_noisy, progress.best = True, math.inf  # or validation, which has no noise, may undo it
                totals += next(steps)
                progress.seconds = broadcast_object_list([time.monotonic() - clock])[0]
                bar.update()
                is_milestone = progress.step % settings.validate_every == 0 or progress.share(settings) >= 1
                if is_milestone or progress.step % _REPORT_EVERY == 0:
                    bar.set_postfix(self._report(*accelerator.reduce(totals).tolist()), refresh=False)
                    totals.zero_()
                if is_milestone:
                    self._validate_and_save(validation)
        return self.checkpoints.best()

    def steps(self, batcher: PoolBatcher) -> Iterator[Tensor]:
        """Take one step after another, and give this process's loss and words in each."""
        accelerator, progress = self.accelerator, self.progress
        batches = stream(self.workspace.mixture(), batcher, Position(progress.pool, progress.batch), accelerator.device)
        for drawn in batched(batches, accelerator.gradient_accumulation_steps * accelerator.num_processes, strict=True):
            totals = self._step(drawn[accelerator.process_index :: accelerator.num_processes])
            progress.step += 1
            progress.pool, progress.batch = drawn[-1][1]
            yield totals

    def _step(self, drawn: Sequence[tuple[Batch, Position]]) -> Tensor:
        accelerator, settings, progress = self.accelerator, self.settings, self.progress
        factor = rate_factor(progress.step, progress.share(settings), settings.warmup, settings.cooldown)
        for group in (group for optimizer in self.optimizers for group in optimizer.param_groups):
            group["lr"] = settings.learning_rate * factor
        self.model.train()
        batches = [self._noisy(*each) if progress.is_noisy else each[0] for each in drawn]
        losses = self._learn_side_by_side(batches) if self._is_side_by_side else list(map(self._learn, batches))
        accelerator.clip_grad_norm_(self.model.parameters(), 1.0)
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return torch.stack([sum(losses, torch.tensor(0.0)), sum((batch.words for batch in batches), torch.tensor(0))])

    def _noisy(self, batch: Batch, position: Position) -> Batch:
        random = np.random.default_rng([self.settings.seed, *position])
        return with_noise(batch, self.workspace.english.width, self.settings.kappa, random)

    def _loss(self, batch: Batch) -> Tensor:
        """The sum, so that words weigh the same in small batches as in full ones."""
        return self.model(batch=batch, label_smoothing=self.settings.label_smoothing).loss * batch.words

    def _learn(self, batch: Batch) -> Tensor:
        with self.accelerator.accumulate(self.model):
            self.accelerator.backward((loss := self._loss(batch)) / self.settings.batch_tokens)
        return loss.detach().float()

    def _learn_side_by_side(self, batches: list[Batch]) -> list[Tensor]:
        """Each on cores of its own. Their gradients are added in order, so the sum is the same in every run."""
        weights, losses = list(self.model.parameters()), []

        def learn(batch: Batch) -> tuple[Tensor, Sequence[Tensor]]:
            mean = (loss := self._loss(batch)) / (self.settings.batch_tokens * len(batches))
            return loss.detach().float(), torch.autograd.grad(mean, weights, materialize_grads=True)

        for loss, gradients in side_by_side(learn, batches, self.accelerator.device):
            losses.append(loss)
            for weight, gradient in zip(weights, gradients, strict=True):
                weight.grad = gradient.contiguous() if weight.grad is None else weight.grad.add_(gradient)
        return losses

    def _report(self, loss: float, words: float) -> dict[str, float]:
        progress = self.progress
        _check_finite(loss, progress)
        progress.words += round(words)
        figures = {"loss": round(loss / words, 4), "words_per_s": round(progress.words / progress.seconds)}
        self.accelerator.log(figures | {"words": progress.words, "seconds": round(progress.seconds)}, progress.step)
        return figures

    def _validate_and_save(self, validation: dict[str, list[Batch]]) -> None:
        losses = {name: validate(self.model, batches, self.accelerator.device) for name, batches in validation.items()}
        (mean,) = broadcast_object_list([fmean(losses.values())])  # every process must decide alike
        _check_finite(mean, self.progress)
        if mean <= self.progress.best:
            self.progress.best = mean
            self.checkpoints.keep_as_best(self.model)
        self.checkpoints.save(self.progress)
        figures = {f"validation/{name}": round(loss, 4) for name, loss in (losses | {"mean": mean}).items()}
        self.accelerator.log(figures, self.progress.step)
        logger.info("Step %d: %s", self.progress.step, figures)


@torch.no_grad()
def validate(model: nn.Module, batches: list[Batch], device: torch.device) -> float:
    """The mean loss per target word."""
    model.eval()
    losses = [model(batch=batch.to(device)).loss.item() for batch in batches]
    return fmean(losses, [int(batch.words) for batch in batches])


def _check_finite(loss: float, progress: Progress) -> None:
    if not math.isfinite(loss):
        raise FloatingPointError(f"The loss is not finite by step {progress.step}. The last checkpoint is kept.")
