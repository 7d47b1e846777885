"""Running text: split into sentences, translated in batches, and put together again."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tqdm.auto import tqdm

from .core import Core
from .devices import collector_paused
from .glossary import Glossary, translate_with_terms
from .search import SearchOptions
from .sentences import check_segmented, pieces
from .translation import Translation, translate
from .words import Word, join

Terms = Mapping[str, str] | Glossary
_AT_ONCE = 4000  # sentences: enough to sort into even batches, few enough for little memory


class Result(NamedTuple):
    text: str
    confidence: float  # from 0 to 1. It ranks translations; it is not the chance that one is right
    unknown: list[str]  # the source's words that its pack knows nothing like


@collector_paused()
def translate_texts(
    model: Core,
    texts: Sequence[str],
    source: str,
    target: str,
    options: SearchOptions,
    bar: tqdm | None = None,
    glossary: Terms | None = None,
) -> list[Result]:
    if isinstance(texts, str):
        raise TypeError("Give a list of texts, such as translate([text], source=...).")
    direction = model.direction(source, target)
    check_segmented(dict(enumerate(texts, 1)), "Text")
    split = [pieces(text, source) for text in texts]
    sentences = [sentence for text in split for sentence in text]
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        before, done = done, done + count
        if bar is not None:
            bar.update(len(texts) * done // len(sentences) - len(texts) * before // len(sentences))

    def run(chunk: list[list[Word]]) -> list[Translation]:
        if terms is None:
            return [found[0] for found in translate(model, direction, chunk, options, advance)]
        return translate_with_terms(model, direction, chunk, options, terms, advance)

    terms = Glossary(glossary.items()) if isinstance(glossary, Mapping) else glossary
    best = (each for start in range(0, len(sentences), _AT_ONCE) for each in run(sentences[start : start + _AT_ONCE]))
    return [_combine(list(islice(best, len(text)))) for text in split]


def _combine(parts: list[Translation]) -> Result:
    words = sum(len(part.words) for part in parts)
    confidence = sum(part.confidence * len(part.words) for part in parts) / words if words else 1.0
    unknown = dict.fromkeys(word for part in parts for word in part.unknown)
    return Result(" ".join(join(part.words) for part in parts), confidence, list(unknown))
