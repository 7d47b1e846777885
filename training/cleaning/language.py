"""Whether a line is in a corpus's script and language, which no identifier need have heard of."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import median

from ..extras import require

pycld2 = require("pycld2", "audit")
_TOGETHER = dict.fromkeys(["HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC"], "CJK")
_has_beyond_latin = re.compile("[^\0-\u036f\u1e00-\u1eff\u2000-\u20cf]").search
_FEWEST_WORDS = 4  # with fewer, nothing can be told
_SMALL_GROUP = 0.02  # of the largest
_FAMILIAR = 0.55  # of the usual share of a line's words that are the language's


class Language:
    """
    CLD2 gives an unknown language its neighbours' names, or none. So its verdicts only group the sample's lines.
    A line is foreign if it has few of the largest group's words, and so do most lines that CLD2 names alike.
    """

    def __init__(self, sample: Sequence[str]) -> None:
        scripts = Counter(map(_script, sample))
        self.script = max(scripts.keys() - {""}, key=lambda name: (scripts[name], name), default="")
        groups = defaultdict(list)
        for line in sample:
            if len(_plain_words(line)) >= _FEWEST_WORDS and not self.has_other_script(line):
                groups[_label(line)].append(line)
        main = max(groups.values(), key=len, default=[])
        counts = Counter(word for line in main for word in set(_plain_words(line)))
        self.words = {word for word, count in counts.items() if count > 1}
        self.least = _FAMILIAR * median(map(self._familiarity, main)) if main else 0.0
        # A few lines of the language that quote English must not make all English welcome.
        large = {name: lines for name, lines in groups.items() if len(lines) > _SMALL_GROUP * len(main)}
        self.labels = {
            "un",
            *(name for name, lines in large.items() if median(map(self._familiarity, lines)) >= self.least),
        }

    def has_other_script(self, line: str) -> bool:
        return bool(self.script) and _script(line, self.script) not in ("", self.script)

    def is_other(self, line: str) -> bool:
        return self._familiarity(line) < self.least and _label(line) not in self.labels

    def _familiarity(self, line: str) -> float:
        words = _plain_words(line)
        return (sum(map(self.words.__contains__, words)) + 1) / (len(words) + 1) if len(words) >= _FEWEST_WORDS else 1.0


def _plain_words(line: str) -> list[str]:
    """Without names and numbers, which belong to no language."""
    words = line.split()
    return list(filter(str.islower, words)) or [word for word in words if word == word.upper() == word.lower()]


def _label(line: str) -> str:
    try:
        return pycld2.detect(line, isPlainText=True)[2][0][1]
    except pycld2.error:  # at control characters
        return "un"


def _script(line: str, expected: str = "") -> str:
    """That of most of its words, or `expected` if a fair share are in that: names and terms come in any script."""
    if line.isascii():
        return "LATIN" if line.lower() != line.upper() else ""
    if expected == "LATIN" and not _has_beyond_latin(line):
        return expected
    scripts = [name for word in line.split() if (name := _script_of(word[len(word) // 2]))]
    if 3 * scripts.count(expected) >= len(scripts):
        return expected
    return Counter(scripts).most_common(1)[0][0]


@cache
def _script_of(character: str) -> str:
    name = unicodedata.name(character, "").partition(" ")[0] if unicodedata.category(character)[0] in "LM" else ""
    return "" if name in ("COMBINING", "MODIFIER") else _TOGETHER.get(name, name)
