"""`scripts/train.py`: from a recipe and a data folder to a finished base with its packs."""

import argparse
import logging
import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.state import AcceleratorState

from lexgraft.modeling.devices import best_device, best_dtype

from .export import export
from .loop import Run, new_model
from .recipe import load_recipe
from .tracking import JsonLinesTracker
from .workspace import Workspace

logger = logging.getLogger(__name__)
_PATIENCE = timedelta(hours=48)  # the other processes wait while the first builds the lexicons


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Build a recipe's lexicons, train its base, and export it.")
    parser.add_argument("recipe", type=Path)
    parser.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="overrides, such as data=~/corpora")
    parser.add_argument("--work", type=Path, help="for lexicons and checkpoints (default: ~/.cache/lexgraft/RECIPE)")
    parser.add_argument("--lexicons", type=Path, help="another run's work folder, to use its lexicons")
    parser.add_argument("--out", type=Path, help="for the finished base (default: WORK/base)")
    options = parser.parse_intermixed_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("lexgraft").setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)

    work = options.work or Path.home() / ".cache" / "lexgraft" / options.recipe.stem
    workspace = Workspace(load_recipe(options.recipe, options.settings), work, options.lexicons)
    # `accelerate launch` would leave each process one thread.
    cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    torch.set_num_threads(workspace.recipe.training.threads or max(cores, 1))
    train_base(workspace, options.out or work / "base")


def train_base(workspace: Workspace, out: Path) -> None:
    accelerator = make_accelerator(workspace)
    if accelerator.is_main_process:
        workspace.prepare()
    accelerator.wait_for_everyone()
    accelerator.init_trackers(workspace.recipe.name)
    logger.info("Training on %d × %s", accelerator.num_processes, accelerator.device.type)
    weights = Run(workspace, accelerator).train()
    if accelerator.is_main_process:
        model = new_model(workspace)
        model.load_state_dict(weights)
        export(model.to(accelerator.device).eval(), workspace, out)
    accelerator.wait_for_everyone()  # a process that left early and badly would take the export down with it
    accelerator.free_memory()
    accelerator.end_training()


def make_accelerator(workspace: Workspace) -> Accelerator:
    settings, processes = workspace.recipe.training, int(os.environ.get("WORLD_SIZE", 1))
    on_cpu, on_deepspeed = best_device().type == "cpu", os.environ.get("ACCELERATE_USE_DEEPSPEED") == "true"
    if on_deepspeed and settings.optimizer != "adam":
        raise ValueError("DeepSpeed cuts up the matrices that Muon needs whole. Set training.optimizer=adam.")
    if (settings.batches or processes) % processes:
        raise ValueError(f"{processes} processes cannot share training.batches={settings.batches} evenly.")
    is_half = settings.precision == "bf16" or (settings.precision == "best" and best_dtype(best_device()).itemsize == 2)
    backend = "gloo" if on_cpu and (on_deepspeed or processes > 1) else "nccl"  # the default is unused by one process
    AcceleratorState._reset_state(reset_partial_state=True)  # an earlier run in this process left its precision
    accelerator = Accelerator(
        cpu=on_cpu and not on_deepspeed,  # without it, CPU processes would each train alone
        mixed_precision="bf16" if is_half else "no",
        gradient_accumulation_steps=(settings.batches or processes) // processes,
        log_with=[JsonLinesTracker(workspace.folder / "log.jsonl"), *settings.trackers],
        project_dir=workspace.folder,
        kwargs_handlers=[InitProcessGroupKwargs(backend=backend, timeout=_PATIENCE)],
    )
    if accelerator.num_processes != processes:
        raise ValueError(f"{processes} processes were started, but Accelerate joined {accelerator.num_processes}.")
    if on_deepspeed:
        accumulation = {"gradient_accumulation_steps": accelerator.gradient_accumulation_steps}
        config = accelerator.state.deepspeed_plugin.deepspeed_config
        config.update(accumulation, train_micro_batch_size_per_gpu=1, gradient_clipping=1.0)
    return accelerator
