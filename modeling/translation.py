"""From source words, through the search, to the words of their translations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from . import surface
from .batching import by_length
from .core import Core, Direction
from .decoding import Decoding
from .devices import collector_paused, side_by_side
from .network import NEVER
from .search import SearchOptions
from .tags import with_tags, without_tags
from .trust import Familiarity, assess
from .words import Word, is_wordy

# Source words in one search, each times its beams and 8 more for itself. On a CPU, few enough to stay in cache.
_SEARCH_SIZE = {"cpu": 18_000, "cuda": 300_000}


class Translation(NamedTuple):
    words: list[Word]
    score: float = 0.0  # the search's: see `Hypothesis`
    confidence: float = 1.0
    unknown: Sequence[str] = ()


@collector_paused()
def translate(
    model: Core,
    direction: Direction,
    sources: Sequence[Sequence[Word]],
    options: SearchOptions,
    on_done: Callable[[int], object] = lambda count: None,
) -> list[list[Translation]]:
    """Each source's best translations. `on_done` hears how many more sentences are finished."""
    # With no word to translate, there is nothing for a model to do but invent.
    results = [[Translation(list(words))] * options.results for words in sources]
    wordy = [index for index, words in enumerate(sources) if any(is_wordy(word.text) for word in words)]
    on_done(len(sources) - len(wordy))
    if not wordy:
        return results
    (reader, vocabulary, _), copies = direction, model.config.copy_words
    bare = {index: without_tags(sources[index]) for index in wordy}
    plain = {index: surface.plain(words) for index, words in bare.items()}
    target, decode = (
        model.languages.get(vocabulary.language, model.languages["en"]).reader,
        Decoding(model, direction, options),
    )

    def finish(index: int, known: Familiarity, words: list[Word], score: float, likelihood: float) -> Translation:
        words = surface.with_symbols(plain[index], words) if copies and options.max_words is None else words
        words = with_tags(sources[index], surface.like(bare[index], words), reader, target)
        return Translation(words, score, known.confidence(likelihood), known.unknown)

    def run(group: list[int]) -> int:
        assessed = dict(zip(group, assess(reader, [plain[index] for index in group], vocabulary.is_latin), strict=True))
        found = {
            index: [(known.glossed, NEVER, NEVER)] * options.results
            for index, known in assessed.items()
            if known.glossed and copies
        }
        if searched := [index for index in group if index not in found]:
            found |= zip(searched, decode([plain[index] for index in searched]), strict=True)
        for index, hypotheses in found.items():
            results[index] = [finish(index, assessed[index], *each) for each in hypotheses]
        return len(group)

    size = _SEARCH_SIZE.get(model.device.type, _SEARCH_SIZE["cpu"]) // (options.beams + 8)
    groups = by_length([len(reader.expand(words)) + 8 for words in plain.values()], size)
    groups = [[wordy[place] for place in group] for group in reversed(groups)]  # long ones first, to end together
    for count in side_by_side(run, groups, model.device):
        on_done(count)
    return results
