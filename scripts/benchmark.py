"""Time a part of lexgraft beside its peer: python scripts/benchmark.py DATA translation"""

import argparse
import os
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from benchmarks import audit, commands, paper_size, rcsls, training, translation

BENCHMARKS = {
    "translation": translation.run,
    "exactness": translation.run_exactness,
    "training": training.run,
    "start": commands.run_start,
    "add-language": commands.run_add_language,
    "audit": audit.run,
    "paper-size": paper_size.run,
    "rcsls": rcsls.run,
    "rcsls-memory": rcsls.run_full_size,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("name", choices=BENCHMARKS)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads(), help="for both sides")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)  # for commands
    torch.set_num_threads(options.threads)
    with threadpool_limits(options.threads):
        BENCHMARKS[options.name](options.data)


if __name__ == "__main__":
    main()
