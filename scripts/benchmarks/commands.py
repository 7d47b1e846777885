"""Whole commands, each in a new process: their time and peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

_HEADER = "| Command | Seconds | Peak memory |\n|---|---|---|"


def run_start(data: Path) -> None:
    print(_HEADER)
    translate = ["lexgraft", "translate", "--from", "af"]
    _report("Importing torch and transformers", [sys.executable, "-c", "import torch, transformers.modeling_utils"])
    _report("`lexgraft --help`", ["lexgraft", "--help"])
    _report("`lexgraft translate`, one sentence", translate, "Die skoolkinders was gister baie hongerig.")
    _report("`lexgraft translate`, FLORES devtest", [*translate, str(data / "test/flores-devtest/af.txt.xz")])


def run_add_language(data: Path) -> None:
    print(_HEADER)
    kit = [f"--{path.name.split('.')[0]}={path}" for path in sorted((data / "new" / "af").glob("*.xz"))]
    kit = [option for option in kit if option.startswith(("--dictionary=", "--pairs=", "--text="))]
    for options in ([], ["--method", "rcsls", "--adapter", "paper"]):
        with TemporaryDirectory() as folder:
            command = ["lexgraft", "add-language", "af", *kit, *options, "--out", f"{folder}/af"]
            _report(f"`{' '.join(['lexgraft add-language', *options])}`", command, repeats=1)


def _report(name: str, command: list[str], text: str = "", repeats: int = 3) -> None:
    seconds, peak = min(_measure(command, text) for _ in range(repeats))
    print(f"| {name} | {seconds:.2f} | {peak / 1e9:.2f} GB |", flush=True)


def _measure(command: list[str], text: str) -> tuple[float, int]:
    # A child's peak counts from its parent's size, so a small process stands between.
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-Sc", script, *command], input=text.encode(), capture_output=True, check=True
    )
    return time.perf_counter() - start, int(done.stdout) * (1 if os.uname().sysname == "Darwin" else 1024)
