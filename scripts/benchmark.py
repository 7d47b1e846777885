"""Time a part of lexgraft beside its peer: python scripts/benchmark.py DATA rcsls"""

import argparse
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from benchmarks import audit, paper_size, rcsls

BENCHMARKS = {"audit": audit.run, "paper-size": paper_size.run, "rcsls": rcsls.run, "rcsls-memory": rcsls.run_full_size}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("name", choices=BENCHMARKS)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads(), help="for both sides")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    with threadpool_limits(options.threads):
        BENCHMARKS[options.name](options.data)


if __name__ == "__main__":
    main()
