"""Word-by-word lookup: the score that a model must beat to be worth having."""

from collections.abc import Sequence

import torch

from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.vocabulary import TRAITS, UNKNOWN, Vocabulary
from lexgraft.modeling.words import Case, Word, case_of, fold, has_letters, join, romanise, split, with_case
from lexgraft.training.lexicons.neighbours import nearest

_CLOSE = 0.6  # a word less like any known one than this is copied
_FREQUENT = 0.2  # how much commonness counts beside nearness


def word_by_word(
    sentences: Sequence[str], reader: Reader, vocabulary: Vocabulary, target: Reader | None = None
) -> list[str]:
    """
    Replace each word with the output word nearest in the shared space. `target` reads the output words, if
    their output vectors hold more than meaning. Frequent words win ties, as between the forms of one stem.
    """
    sources = [reader.divide(split(sentence)) for sentence in sentences]
    keys = list({fold(word.text) for words in sources for word in words if has_letters(word.text)})
    reading = reader.lexicon.read(keys)
    candidates = vocabulary.spellings[UNKNOWN + 1 :]
    table = vocabulary.keys(torch.device("cpu"), torch.float32)[UNKNOWN + 1 :]
    vectors = target.lexicon.read([fold(word) for word in candidates]).vectors if target else table[:, :-TRAITS]
    queries, vectors = (torch.as_tensor(each, dtype=torch.float32) for each in (reading.vectors, vectors))
    best = nearest(queries, vectors, 1, _FREQUENT * table[:, -TRAITS])[1][:, 0].tolist()
    found = {
        key: candidates[row] for key, row, close in zip(keys, best, reading.closeness, strict=True) if close > _CLOSE
    }

    def translate(word: Word) -> Word:
        text = found.get(fold(word.text)) or romanise(word.text)
        return word._replace(text=text if case_of(word.text) is Case.LOWER else with_case(text, case_of(word.text)))

    return [join(map(translate, words)) for words in sources]
