"""A recipe's work folder: the lexicons that a base trains on, each built once and then memory-mapped."""

import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import cached_property
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random

from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from lexgraft.modeling.lexicon import Lexicon

from .data.files import read_corpus, read_lines
from .data.mixture import Mixture, Source, find_sources
from .lexicons.anchored import Anchoring
from .lexicons.impoverish import impoverish
from .lexicons.space import build_space
from .lexicons.writing import build_output
from .recipe import Recipe


class Workspace:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe, self.folder = recipe, folder

    def __reduce__(self) -> tuple[type, tuple[Recipe, Path]]:
        return type(self), (self.recipe, self.folder)  # other processes map the lexicons themselves

    @cached_property
    def english(self) -> Lexicon:
        return Lexicon.load(self._path("english"))

    def lexicon(self, language: str, variant: int) -> Lexicon:
        return Lexicon.load(self._path(f"lexicons/{language}-{variant}"), self.english)

    def output(self, language: str) -> Lexicon:
        return Lexicon.load(self._path(f"lexicons/{language}-output"))

    def mixture(self) -> Mixture:
        sizes = json.loads((self.folder / "sizes.json").read_text())
        return Mixture(self.recipe, find_sources(self.recipe), sizes)

    def prepare(self) -> None:
        """Build whatever is missing."""
        recipe, sources = self.recipe, find_sources(self.recipe)
        (self.folder / "lexicons").mkdir(parents=True, exist_ok=True)
        self._check_unchanged()
        self._once("english", lambda: build_space(_english(sources), recipe.space, self.folder))
        tasks = [(code, variant) for variant in range(len(recipe.lexicons)) for code in recipe.languages]
        missing = [task for task in tasks if not self._is_built(*task)]
        # Forked workers start at once, and nothing here has used threads or CUDA in a way that they inherit.
        context = get_context("fork" if os.uname().sysname == "Linux" else "spawn") if os.name == "posix" else None
        with ProcessPoolExecutor(mp_context=context, initializer=threadpool_limits, initargs=(1,)) as workers:
            jobs = [workers.submit(self._build_lexicon, *task) for task in missing]
            (self.folder / "sizes.json").write_text(json.dumps(list(workers.map(Source.size, sources))))
            for job in tqdm(jobs, "Lexicons", disable=not jobs):
                job.result()

    def _check_unchanged(self) -> None:
        """Lexicons from other settings would be used without a word."""
        settings = asdict(self.recipe)
        now = {name: settings[name] for name in ("space", "dictionaries", "text", "lexicons", "written")}
        record = self.folder / "lexicons" / "settings.json"
        before = json.loads(record.read_text()) if record.exists() else now
        if changed := [name for name in now if now[name] != before[name]]:
            raise ValueError(f"{self.folder} was built with other `{changed[0]}` settings. Use another work folder.")
        record.write_text(json.dumps(now))

    def _is_built(self, language: str, variant: int) -> bool:
        last = "output" if variant == 0 and language in self.recipe.written else variant
        return self._path(f"lexicons/{language}-{last}").exists()

    def _build_lexicon(self, language: str, variant: int) -> None:
        recipe, settings = self.recipe, self.recipe.lexicons[variant]
        random = Random(f"{language} {variant}")
        text_files = recipe.files(recipe.text, language)

        def build() -> Lexicon:
            dictionary = impoverish(list(read_corpus(recipe.file(recipe.dictionaries, language))), settings, random)
            pair_files = next(filter(None, (recipe.files(each, language) for each in settings.pairs_from)), [])
            text = [row[0] for row in _sample(text_files, settings.text, random)]
            return Anchoring(self.english, dictionary, text).build(_sample(pair_files, settings.pairs, random))

        self._once(f"lexicons/{language}-{variant}", build)
        if variant == 0 and language in recipe.written:
            text = (row[0] for path in text_files for row in islice(read_corpus(path), 100_000))
            size = recipe.written[language]
            self._once(f"lexicons/{language}-output", lambda: build_output(self.lexicon(language, 0), text, size))

    def _once(self, name: str, build: Callable[[], Lexicon]) -> None:
        if not (path := self._path(name)).exists():
            build().save(path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"


def _english(sources: list[Source]) -> Iterator[str]:
    for source in sources:
        yield from ((row[1] for row in read_corpus(source.path)) if source.language else read_lines(source.path))


def _sample(paths: list[Path], size: int, random: Random) -> list[tuple[str, str]]:
    """Rows from near the start of each file: corpora come shuffled, and some are huge."""
    share = max(2 * size // max(len(paths), 1), 5000) if size else 0
    rows = list(chain.from_iterable(islice(read_corpus(path), share) for path in paths))
    return random.sample(rows, min(size, len(rows)))
