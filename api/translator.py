"""`Translator`: running text in, running text out."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from os import PathLike
from typing import NamedTuple

import torch
from tqdm.auto import tqdm
from transformers.utils.logging import set_tqdm_hook

from lexgraft import STARTER
from lexgraft.modeling import LexgraftForTranslation
from lexgraft.modeling.devices import best_device, best_dtype
from lexgraft.modeling.generation import Translation, translate
from lexgraft.modeling.glossary import Glossary, translate_with_terms
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.sentences import check_segmented, pieces
from lexgraft.modeling.words import Word, join

Folder = str | PathLike[str]  # or a Hub id
Terms = Mapping[str, str] | Glossary
_AT_ONCE = 4000  # sentences: enough to sort into even batches, few enough for little memory


class Result(NamedTuple):
    text: str
    confidence: float  # from 0 to 1. It ranks translations; it is not the chance that one is right
    unknown: list[str]  # the source's words that its pack knows nothing like


def load_model(
    model: Folder | LexgraftForTranslation, device: str | torch.device | None = None
) -> LexgraftForTranslation:
    if isinstance(model, LexgraftForTranslation):
        return model.eval()
    place = torch.device(device or best_device())
    hook = set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))  # it takes an instant
    try:
        return LexgraftForTranslation.from_pretrained(model, dtype=best_dtype(place)).to(place)
    finally:
        set_tqdm_hook(hook)


class Translator:
    """Splits text into sentences and translates them in batches, on the fastest device and precision here."""

    def __init__(
        self,
        model: Folder | LexgraftForTranslation = STARTER,
        packs: Iterable[Folder] = (),
        device: str | torch.device | None = None,
    ) -> None:
        self.model = load_model(model, device)
        for pack in [packs] if isinstance(packs, str | PathLike) else packs:
            self.model.load_adapter(pack)

    def translate(
        self,
        texts: Sequence[str],
        source: str,
        target: str = "en",
        beams: int = 4,
        progress: bool = False,
        glossary: Terms | None = None,
    ) -> list[str]:
        """One translation, of one line, for each text. `glossary` maps terms to the translations they must get."""
        with tqdm(total=len(texts), unit=" texts", disable=not progress) as bar:
            return [result.text for result in self.results(texts, source, target, beams, bar, glossary)]

    def results(
        self,
        texts: Sequence[str],
        source: str,
        target: str = "en",
        beams: int = 4,
        bar: tqdm | None = None,
        glossary: Terms | None = None,
    ) -> list[Result]:
        """As `translate`, with how far each translation can be trusted. `bar` is advanced by one for each text."""
        if isinstance(texts, str):
            raise TypeError("Give a list of texts, such as translate([text], source=...).")
        direction, options = self.model.direction(source, target), SearchOptions(beams)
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
                return [found[0] for found in translate(self.model, direction, chunk, options, advance)]
            return translate_with_terms(self.model, direction, chunk, options, terms, advance)

        terms = Glossary(glossary.items()) if isinstance(glossary, Mapping) else glossary
        best = (
            each for start in range(0, len(sentences), _AT_ONCE) for each in run(sentences[start : start + _AT_ONCE])
        )
        return [_combine(list(islice(best, len(text)))) for text in split]


def _combine(parts: list[Translation]) -> Result:
    words = sum(len(part.words) for part in parts)
    confidence = sum(part.confidence * len(part.words) for part in parts) / words if words else 1.0
    unknown = dict.fromkeys(word for part in parts for word in part.unknown)
    return Result(" ".join(join(part.words) for part in parts), confidence, list(unknown))
