"""The training loop of a base, on Accelerate."""

import json
import logging
import shutil
import time
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list, set_seed
from torch import nn
from tqdm.auto import tqdm

from lexgraft.modeling import LexgraftConfig, LexgraftForTranslation
from lexgraft.modeling.batching import NOTHING, Batch

from .data.loader import PoolBatcher, Position, stream
from .recipe import TrainingSettings
from .workspace import Workspace

logger = logging.getLogger(__name__)
_REPORT_EVERY = 20  # steps; reading a loss makes a GPU wait


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    words: int = 0  # target words seen by this process
    pool: int = 0
    batch: int = 0

    def share(self, settings: TrainingSettings) -> float:
        return max(self.step / settings.steps, self.seconds / 60 / settings.minutes if settings.minutes else 0)


def rate_factor(progress: Progress, settings: TrainingSettings) -> float:
    """Linear warm-up, a plateau, and a linear fall to 0."""
    return min(1, (progress.step + 1) / settings.warmup, (1 - progress.share(settings)) / settings.cooldown)


def make_optimizers(model: LexgraftForTranslation, settings: TrainingSettings) -> list[torch.optim.Optimizer]:
    """Muon for the layers' matrices, which it trains in far fewer steps, and AdamW for the rest."""
    hidden = {name: weight for name, weight in model.named_parameters() if ".layers." in name and weight.ndim == 2}
    others = [weight for name, weight in model.named_parameters() if name not in hidden]
    rate, decay = settings.learning_rate, settings.weight_decay
    return [
        torch.optim.Muon(list(hidden.values()), lr=rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def train(workspace: Workspace, accelerator: Accelerator) -> LexgraftForTranslation:
    """Train the recipe's base, from its last checkpoint if it has one."""
    recipe, settings = workspace.recipe, workspace.recipe.training
    set_seed(settings.seed)
    config = LexgraftConfig(base_name=recipe.name, vector_size=recipe.space.width, **recipe.model)
    base = LexgraftForTranslation(config, workspace.english)
    model, *optimizers = accelerator.prepare(base, *make_optimizers(base, settings))
    set_seed(settings.seed, device_specific=True)
    progress = _resume(accelerator, workspace.folder / "checkpoints")
    if progress.share(settings) >= 1:
        return base.eval()

    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and no two batches have one
    batcher = PoolBatcher(workspace)
    batches = stream(workspace.mixture(), batcher, Position(progress.pool, progress.batch), accelerator.device)
    validation = PoolBatcher(workspace).validation()
    bar = tqdm(desc="Training", total=settings.steps, initial=progress.step, disable=not accelerator.is_main_process)
    words, clock = (
        torch.tensor(progress.words, device=accelerator.device),
        time.monotonic() - progress.seconds,
    )

    while progress.share(settings) < 1:
        for group in (group for optimizer in optimizers for group in optimizer.param_groups):
            group["lr"] = settings.learning_rate * rate_factor(progress, settings)
        # Every process sees the same stream, and takes its own batches from it.
        drawn = list(islice(batches, settings.accumulate * accelerator.num_processes))
        model.train()
        for batch, _ in drawn[accelerator.process_index :: accelerator.num_processes]:
            size = (batch.target != NOTHING).sum()
            loss = model(batch=batch, label_smoothing=settings.label_smoothing).loss
            # Words weigh the same in small batches as in full ones.
            accelerator.backward(loss * size / (settings.batch_tokens * len(drawn) / accelerator.num_processes))
            words += size
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()

        progress.step += 1
        progress.pool, progress.batch = drawn[-1][1]
        progress.seconds = broadcast_object_list([time.monotonic() - clock])[0]
        bar.update()
        is_milestone = progress.step % settings.validate_every == 0 or progress.share(settings) >= 1
        if is_milestone or progress.step % _REPORT_EVERY == 0:
            if not accelerator.reduce(loss.detach()).isfinite():
                raise FloatingPointError(
                    f"The loss is not finite at step {progress.step}. The last checkpoint is kept."
                )
            progress.words = int(words)
            bar.set_postfix(
                loss=f"{loss.item():.2f}", words_per_s=round(progress.words / progress.seconds), refresh=False
            )
        if is_milestone:
            with accelerator.autocast():
                losses = {name: validate(base, each, accelerator.device) for name, each in validation.items()}
            _save(accelerator, workspace.folder / "checkpoints", progress, losses)
    bar.close()
    return base.eval()


@torch.no_grad()
def validate(model: nn.Module, batches: list[Batch], device: torch.device) -> float:
    """The mean loss per target word."""
    model.eval()
    sizes = [int((batch.target != NOTHING).sum()) for batch in batches]
    losses = [model(batch=batch.to(device)).loss.item() for batch in batches]
    return round(sum(loss * size for loss, size in zip(losses, sizes, strict=True)) / sum(sizes), 4)


def _save(accelerator: Accelerator, folder: Path, progress: Progress, losses: dict[str, float]) -> None:
    """A checkpoint gets its name only when it is whole, and only then does the one before it go."""
    partial = folder / "partial"
    accelerator.save_state(str(partial))
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        (partial / "progress.json").write_text(json.dumps(asdict(progress)))
        older = list(folder.glob("step-*"))
        partial.rename(folder / f"step-{progress.step:08d}")
        for checkpoint in older:
            shutil.rmtree(checkpoint)
        with (folder.parent / "log.jsonl").open("a") as log:
            print(json.dumps(asdict(progress) | {"validation": losses}), file=log)
        logger.info("Step %d, validation loss: %s", progress.step, losses)
    accelerator.wait_for_everyone()


def _resume(accelerator: Accelerator, folder: Path) -> Progress:
    if not (checkpoints := sorted(folder.glob("step-*"))):
        return Progress()
    accelerator.load_state(str(checkpoints[-1]))
    logger.info("Resuming from %s", checkpoints[-1])
    return Progress(**json.loads((checkpoints[-1] / "progress.json").read_text()))
