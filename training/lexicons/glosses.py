"""The English side of dictionaries and pairs, cut down to the words that translate."""

import re
from collections import Counter
from collections.abc import Sequence

_NOTE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_INFINITIVE = re.compile(r"^to (?!(me|you|him|her|it|us|them|the|an?|my|your|his|our|their|which|whom)\b)", re.I)
_CONTRACTIONS = [
    (re.compile(pattern, re.I), full)
    for pattern, full in [
        (r"\bcan['’]t\b", "can not"),
        (r"\bwon['’]t\b", "will not"),
        (r"n['’]t\b", " not"),
        (r"['’]m\b", " am"),
        (r"['’]re\b", " are"),
        (r"['’]ve\b", " have"),
        (r"['’]ll\b", " will"),
        (r"['’]d\b", " would"),
        (r"\b(it|he|she|that|there|here|what|who|where|how)['’]s\b", r"\1 is"),
    ]
]
# A phrase that glosses more words than this is a label, such as "present subjunctive analytic".
_LABEL = 40


def senses(entries: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """One entry for each sense: `to walk (v.); stroll` gives `walk` and `stroll`."""
    split = [
        (" ".join(_NOTE.sub(" ", word).split()), _INFINITIVE.sub("", " ".join(sense.split())))
        for word, gloss in entries
        for sense in re.split(r";|,(?!\d)", _NOTE.sub(" ", gloss))
    ]
    distinct = [entry for entry in dict.fromkeys(split) if all(entry)]
    uses = Counter(sense for _, sense in distinct)
    return [(word, sense) for word, sense in distinct if uses[sense] <= _LABEL or " " not in sense]


def spell_out(english: str) -> str:
    """Without contractions, so that a word for "not" is not taken to mean "don't"."""
    if "'" in english or "’" in english:
        for pattern, full in _CONTRACTIONS:
            english = pattern.sub(full, english)
    return english
