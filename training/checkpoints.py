"""A run's checkpoints: the last, to resume from, and the weights that validated best."""

import json
import logging
import math
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from accelerate import Accelerator
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from .recipe import TrainingSettings

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    words: int = 0  # target words seen
    pool: int = 0
    batch: int = 0
    best: float = math.inf  # the lowest mean validation loss of this stage
    is_noisy: bool = False  # the stage

    def share(self, settings: TrainingSettings) -> float:
        return max(self.step / settings.steps, self.seconds / 60 / settings.minutes if settings.minutes else 0)


class Checkpoints:
    """Every process calls each method. A file gets its name only when it is whole, so a kill loses nothing."""

    def __init__(self, accelerator: Accelerator, folder: Path) -> None:
        self.accelerator, self.folder = accelerator, folder

    def save(self, progress: Progress) -> None:
        accelerator, partial = self.accelerator, self.folder / "partial"
        if accelerator.is_main_process and partial.exists():
            shutil.rmtree(partial)
        accelerator.wait_for_everyone()
        accelerator.save_state(str(partial))
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            (partial / "progress.json").write_text(json.dumps(asdict(progress)))
            older = list(self.folder.glob("step-*"))
            partial.rename(self.folder / f"step-{progress.step:08d}")
            for checkpoint in older:
                shutil.rmtree(checkpoint)
        accelerator.wait_for_everyone()

    def resume(self) -> Progress:
        if not (found := sorted(self.folder.glob("step-*"))):
            return Progress()
        self.accelerator.load_state(str(found[-1]))
        logger.info("Resuming from %s", found[-1])
        return Progress(**json.loads((found[-1] / "progress.json").read_text()))

    def keep_as_best(self, model: nn.Module) -> None:
        state = self.accelerator.get_state_dict(model)  # under ZeRO 3, this gathers it
        if self.accelerator.is_main_process:
            self.folder.mkdir(exist_ok=True)
            save_file({name: weight.contiguous() for name, weight in state.items()}, self.folder / "best.part")
            (self.folder / "best.part").replace(self.folder / "best.safetensors")

    def best(self) -> dict[str, Tensor]:
        return load_file(self.folder / "best.safetensors")
