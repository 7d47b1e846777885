"""Output lexicons: vectors that tell apart the forms of a language, so that a model can write it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.modeling.vocabulary import signature
from lexgraft.modeling.words import divide, fold, has_letters, romanise, split

from .spelling import usual_spellings

_FORM = 0.9  # the length of a word's form, beside a meaning of length 1


def build_output(lexicon: Lexicon, text: Iterable[str], size: int) -> Lexicon:
    """
    The most frequent words of `text`. Forms with one translation share an anchor, so each gets a fixed
    random direction for itself, and for its beginning and endings, which agreement can then ask for.
    """
    assert lexicon.english is not None
    counts: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    for sentence in text:
        # Hyphenated words and ordinals are written in pieces, as in English.
        words = divide(split(sentence), lambda key: key.replace("'", "").isalpha() and lexicon.knows(key))
        counts.update(fold(word.text) for word in words)
        inner.update(word.text for word in words[1:])
    spellings = usual_spellings(inner)
    keys = [key for key, _ in counts.most_common() if key in spellings][:size]

    meanings = lexicon.read(keys).vectors
    marks = [index for index, key in enumerate(keys) if not has_letters(key)]
    meanings[marks] = lexicon.english.read([romanise(keys[index]) for index in marks]).vectors
    parts = [(key, key[:2] + "-", "-" + key[-1:], "-" + key[-2:], "-" + key[-3:]) for key in keys]
    forms = np.stack([sum(signature(part, lexicon.width) for part in word) for word in parts])
    words_list, order = WordList.build([spellings[key] for key in keys], [counts[key] for key in keys])
    return Lexicon(words_list, Rows.quantise(unit(meanings + _FORM * unit(forms))[order], bits=4))
