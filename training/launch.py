"""`scripts/train.py`: from a recipe and a data folder to a finished base with its packs."""

import argparse
import logging
import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import Accelerator, InitProcessGroupKwargs

from lexgraft.modeling.devices import best_device, best_dtype

from .export import export
from .loop import train
from .recipe import load_recipe
from .workspace import Workspace


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Build a recipe's lexicons, train its base, and export it.")
    parser.add_argument("recipe", type=Path)
    parser.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="overrides, such as data=~/corpora")
    parser.add_argument("--work", type=Path, help="for lexicons and checkpoints (default: ~/.cache/lexgraft/RECIPE)")
    parser.add_argument("--out", type=Path, help="for the finished base (default: WORK/base)")
    options = parser.parse_intermixed_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("lexgraft").setLevel(logging.INFO)

    work = options.work or Path.home() / ".cache" / "lexgraft" / options.recipe.stem
    workspace = Workspace(load_recipe(options.recipe, options.settings), work)
    precision = "bf16" if best_dtype(best_device()).itemsize == 2 else "no"
    # The other processes wait while the first builds the lexicons.
    accelerator = Accelerator(
        mixed_precision=precision, kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(hours=12))]
    )
    # `accelerate launch` would leave each process one thread.
    cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    torch.set_num_threads(workspace.recipe.training.threads or max(cores, 1))
    if accelerator.is_main_process:
        workspace.prepare()
    accelerator.wait_for_everyone()
    model = accelerator.unwrap_model(train(workspace, accelerator), keep_fp32_wrapper=False)
    accelerator.end_training()
    if accelerator.is_main_process:
        export(model, workspace, options.out or work / "base")
