"""The audit on real text with planted templates."""

import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from lexgraft.training.cleaning.audit import AuditSettings, audit
from lexgraft.training.data.files import read_lines

# The first two are those of the first paper's A.5. A list is a choice.
TEMPLATES: list[list[str | list[str]]] = [
    [
        "An {0} in uska ",
        ["species", "genus"],
        " han {1} nga ",
        ["syahan ", ""],
        "ginhulagway ni {2}. ",
        "An {0} in nahilalakip ha genus nga {3}, ngan familia nga {4}.",
    ],
    ["An {0} amo ", ["an", "in"], " usa ka {1} ha {2} han {3}, ha {4}, {5}."],
    ["{0} is a village in {1}."],
    ["{0} was born in {1} in {2}."],
    ["{0} lê naby {1}."],
]


def plant(clean: Sequence[str], share: float, random: Random) -> list[str]:
    """Lines to make up this share of the whole. Slots hold one to three of the text's own words, common ones too."""
    words = [word for line in clean[:20_000] for word in line.split() if word.isalnum()]
    lines = []
    for _ in range(round(len(clean) * share / (1 - share))):
        template = "".join(part if isinstance(part, str) else random.choice(part) for part in random.choice(TEMPLATES))
        lines.append(template.format(*(" ".join(random.choices(words, k=random.randint(1, 3))) for _ in range(6))))
    return lines


def measure(clean: Sequence[str], share: float) -> tuple[float, float, float, float]:
    """The share of planted lines found; of the others, flagged as templated and for any fault; and lines a second."""
    random = Random(0)
    planted = list(dict.fromkeys(plant(clean, share, random)))
    lines = random.sample([*clean, *planted], len(clean) + len(planted))
    with TemporaryDirectory() as folder:
        (path := Path(folder, "corpus.txt")).write_text("\n".join(lines), encoding="utf-8")
        start = time.perf_counter()
        findings = audit(path, AuditSettings(), out := Path(folder, "kept.txt"))
        speed, kept = len(lines) / (time.perf_counter() - start), set(read_lines(out))
    found = findings.counts["templated"] - (mistaken := sum(bool(findings.finder.match(line)) for line in clean))
    return (
        found / max(len(planted), 1),
        mistaken / len(clean),
        sum(line not in kept for line in clean) / len(clean),
        speed,
    )


def run(data: Path) -> None:
    print("| Text | Planted | Found | Other lines taken for templated | For any fault | Lines/s |" + "\n|" + "---|" * 6)
    texts = [("new/is/text", 0.02), ("new/is/more-text", 0.16), ("new/mk/text", 0.5), ("new/sw/text", 0.9)]
    for name, share in [*texts, ("monolingual/en/wiki-0", 0.16)]:
        *shares, speed = measure(list(dict.fromkeys(read_lines(data / f"{name}.txt.xz"))), share)
        print(f"| `{name}` | {share:.0%} | {' | '.join(f'{each:.1%}' for each in shares)} | {speed:,.0f} |", flush=True)
