"""Output lexicons: vectors that tell apart the forms of a language, so that a model can write it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.modeling.vocabulary import signature
from lexgraft.modeling.words import divide, fold, has_letters, is_private, romanise, split

from .spelling import usual_spellings

_FORM = 0.9  # the length of a word's form, beside a meaning of length 1


def output_words(lexicon: Lexicon, text: Iterable[str], size: int) -> WordList:
    """The most frequent words of `text`, or of the text that a mapped lexicon's vectors came from."""
    if lexicon.rows is not None:
        places = np.argsort(-lexicon.words.counts, kind="stable")[:size]
        return WordList.build([lexicon.words.spellings[place] for place in places], lexicon.words.counts[places])[0]
    counts: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    for sentence in text:
        # Hyphenated words and ordinals are written in pieces, as in English.
        words = divide(split(sentence), lambda key: key.replace("'", "").isalpha() and lexicon.knows(key))
        counts.update(fold(word.text) for word in words)
        inner.update(word.text for word in words[1:])
    spellings = usual_spellings(inner)
    keys = [key for key, _ in counts.most_common() if key in spellings and not is_private(key)][:size]
    if not keys:
        raise ValueError("To write a language, there must be text or pairs in it.")
    return WordList.build([spellings[key] for key in keys], [counts[key] for key in keys])[0]


def build_output(lexicon: Lexicon, words: WordList) -> Lexicon:
    """
    Forms with one translation share an anchor, so each gets a fixed random direction for itself, and for its
    beginning and endings, which agreement can then ask for. fastText's vectors tell forms apart as they are.
    """
    assert lexicon.english is not None
    keys = [fold(word) for word in words.spellings]
    meanings = lexicon.read(keys).vectors
    if lexicon.rows is not None:
        return Lexicon(words, Rows.quantise(meanings, bits=8))
    marks = [index for index, key in enumerate(keys) if not has_letters(key)]
    meanings[marks] = lexicon.english.read([romanise(keys[index]) for index in marks]).vectors
    parts = [(key, key[:2] + "-", "-" + key[-1:], "-" + key[-2:], "-" + key[-3:]) for key in keys]
    forms = np.stack([sum(signature(part, lexicon.width) for part in word) for word in parts])
    return Lexicon(words, Rows.quantise(unit(meanings + _FORM * unit(forms)), bits=4))
