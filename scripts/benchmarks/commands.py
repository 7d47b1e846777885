"""Whole commands, each in a new process: their time and peak memory."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

_HEADER = "| Command | Seconds | Peak memory |\n|---|---|---|"
_PATIENCE = 150  # seconds
# A child's peak memory starts from its parent's size, so a small process stands between.
_WATCH = f"""
import contextlib, resource, subprocess, sys
with contextlib.suppress(subprocess.TimeoutExpired):
    subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, timeout={_PATIENCE})
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_start(data: Path) -> None:
    print(_HEADER)
    translate = ["lexgraft", "translate", "--from", "af"]
    _report("Importing torch and transformers", [sys.executable, "-c", "import torch, transformers.modeling_utils"])
    _report("`lexgraft --help`", ["lexgraft", "--help"])
    _report("`lexgraft translate`, one sentence", translate, "Die skoolkinders was gister baie hongerig.")
    _report("`lexgraft translate`, FLORES devtest", [*translate, str(data / "test/flores-devtest/af.txt.xz")])


def run_add_language(data: Path) -> None:
    print(_HEADER)
    kit = [f"--{name}={next(data.glob(f'new/af/{name}.*'))}" for name in ("dictionary", "pairs", "text")]
    for options in ([], ["--method", "rcsls", "--adapter", "paper"]):
        with TemporaryDirectory() as folder:
            command = ["lexgraft", "add-language", "af", *kit, *options, "--out", f"{folder}/af"]
            _report(f"`{' '.join(['lexgraft add-language', *options])}`", command, repeats=1)


def _report(name: str, command: list[str], text: str = "", repeats: int = 3) -> None:
    seconds, peak = min(_measure(command, text) for _ in range(repeats))
    cells = [f"{seconds:.2f}", f"{peak / 1e9:.2f} GB"] if seconds < _PATIENCE else [f"Stopped at {_PATIENCE}", ""]
    print("|", " | ".join([name, *cells]), "|", flush=True)


def _measure(command: list[str], text: str) -> tuple[float, int]:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-Sc", _WATCH, *command], input=text, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, int(done.stdout) * (1 if sys.platform == "darwin" else 1024)
