"""`Translator`: running text in, running text out."""

from collections.abc import Iterable, Sequence
from os import PathLike

import torch
from tqdm.auto import tqdm

from lexgraft import STARTER
from lexgraft.modeling.core import Core
from lexgraft.modeling.loading import Folder, load_model
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.texts import Result, Terms, translate_texts


class Translator:
    """Splits text into sentences and translates them in batches, on the fastest device and precision here."""

    def __init__(
        self,
        model: Folder | Core = STARTER,
        packs: Iterable[Folder] = (),
        device: str | torch.device | None = None,
    ) -> None:
        self.model = load_model(model, [packs] if isinstance(packs, str | PathLike) else packs, device)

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
        return translate_texts(self.model, texts, source, target, SearchOptions(beams), bar, glossary)
