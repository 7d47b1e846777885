"""A recipe's work folder: the lexicons that a base trains on, each built once and then memory-mapped."""

import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any

import torch
from filelock import FileLock
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm
from xxhash import xxh3_64_hexdigest

from lexgraft.modeling.architecture import Architecture
from lexgraft.modeling.core import Core
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.loading import load_model
from lexgraft.modeling.pack import ENGLISH
from lexgraft.modeling.sentences import LONGEST
from lexgraft.modeling.words import split

from .backtranslation import Job, backtranslate
from .data.corpora import read_pairs, read_sentences
from .data.mixture import Feed, Mixture, plan
from .data.sources import Source, find_sources
from .lexicons.anchored import Anchoring
from .lexicons.guessing import guess_words
from .lexicons.impoverish import impoverish
from .lexicons.mapped import mapped, own_vectors
from .lexicons.space import build_space
from .lexicons.writing import build_output, output_words
from .recipe import Corpus, Recipe, fill

_FREE = {"base_name", "vector_size", "dropout", "output_words", "block_loops"}  # settings that no weight depends on
_SIZES = "sizes.json"


class Workspace:
    """`folder` has one run's checkpoints. Runs that differ in training alone can have `shared` in common."""

    def __init__(self, recipe: Recipe, folder: Path, shared: Path | None = None) -> None:
        self.recipe, self.folder, self.shared = recipe, folder, shared or folder

    def __reduce__(self) -> tuple[type, tuple[Recipe, Path, Path]]:
        return type(self), (self.recipe, self.folder, self.shared)  # other processes map the lexicons themselves

    @cached_property
    def english(self) -> Lexicon:
        return Lexicon.load(self._path("english"))

    @cached_property
    def start(self) -> Core:
        assert self.recipe.start is not None
        return load_model(str(Path(self.recipe.start).expanduser()))

    def lexicon(self, language: str, variant: int) -> Lexicon:
        return Lexicon.load(self._path(f"lexicons/{language}-{variant}"), self.english)

    def output(self, language: str) -> Lexicon:
        return Lexicon.load(self._path(f"lexicons/{language}-output-{self.recipe.written[language]}"))

    def mixture(self) -> Mixture:
        sources = find_sources(self.recipe)
        sizes = self._count(sources)
        feeds = plan(self.recipe, {source: sizes[source.key] for source in sources})
        feeds = [self._synthetic(feed) if feed.source.corpus.objective == "backtranslate" else feed for feed in feeds]
        return Mixture(feeds, self.recipe.training)

    def prepare(self) -> None:
        """Build whatever is missing."""
        find_sources(self.recipe)  # a wrong name is refused before any work
        for folder in (self.folder, self.shared / "lexicons"):
            folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.shared / "lexicons" / "lock"):  # runs that share them may start together
            self._check_unchanged()
            self._build_missing()
        self.mixture()  # which counts the sources, and makes the synthetic pairs

    def _build_missing(self) -> None:
        recipe = self.recipe
        if not self._path("english").exists():
            space = (
                self.start.english
                if recipe.start
                else build_space(self.english_text(recipe.space.sentences), recipe.space, self.shared)
            )
            self._save("english", space)
        tasks = [(code, variant) for variant in range(len(recipe.lexicons)) for code in recipe.languages]
        if missing := [task for task in tasks if not self._path("lexicons/{}-{}".format(*task)).exists()]:
            self._build_lexicons(missing)
        for code, size in recipe.written.items():
            if not self._path(name := f"lexicons/{code}-output-{size}").exists():
                lexicon = self.lexicon(code, 0)
                self._save(name, build_output(lexicon, output_words(lexicon, self._text(code, 100_000), size)))

    def _synthetic(self, feed: Feed) -> Feed:
        """The feed, with the teacher's back-translations of its text as its source."""
        job = Job(str(Path(self.recipe.teacher or "").expanduser()), (), feed.task.target, feed.task.source)
        name = xxh3_64_hexdigest(f"{job} {feed.source.key} {feed.size}".encode())
        if not (path := self.folder / "synthetic" / f"{job.target}-{job.source}-{name}.tsv").exists():
            backtranslate(
                job, (text for text, _ in feed.source.rows(feed.size)), path, max(torch.cuda.device_count(), 1)
            )
        source = Source(path, feed.source.language, Corpus())
        return feed._replace(source=source, size=self._count([source])[source.key])

    def _count(self, sources: list[Source]) -> dict[str, int]:
        """Once for each run, so that it resumes with the same rows."""
        path = self.folder / _SIZES
        sizes = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        for source in tqdm(missing := [each for each in sources if each.key not in sizes], "Counting", delay=2):
            sizes[source.key] = source.size()
        if missing:
            path.with_suffix(".part").write_text(json.dumps(sizes), encoding="utf-8")
            path.with_suffix(".part").replace(path)
        return sizes

    def _check_unchanged(self) -> None:
        """Lexicons and checkpoints from other settings would be used without a word."""
        start = {"start": self._checked_start().identity().weights} if self.recipe.start else {}
        _check_record(self.shared / "lexicons" / "settings.json", self.recipe.lexicon_settings() | start, self.shared)
        record = self.folder / "recipe.json"
        if not any(self.folder.glob("checkpoints/step-*")):
            record.unlink(missing_ok=True)
        _check_record(record, self.recipe.run_settings(), self.folder)

    def _checked_start(self) -> Core:
        for name in () if self.recipe.new_weights else Architecture.__annotations__.keys() - _FREE:
            if (ours := self.recipe.model.get(name, getattr(Architecture, name))) != getattr(self.start.config, name):
                raise ValueError(f"The recipe's model has {name}={ours}, unlike its `start`. Set new_weights=true.")
        return self.start

    def _build_lexicons(self, tasks: list[tuple[str, int]]) -> None:
        # Mapping takes gigabytes. It and guessing use every core or the GPU by themselves.
        if any(each.vectors or each.guesses for each in self.recipe.lexicons) or torch.get_num_threads() == 1:
            for task in tqdm(tasks, "Lexicons"):
                self._build_lexicon(*task)
            return
        # Forked workers start at once, and use neither torch's threads nor CUDA.
        context = get_context("fork" if os.uname().sysname == "Linux" else "spawn") if os.name == "posix" else None
        with ProcessPoolExecutor(torch.get_num_threads(), context, threadpool_limits, (1,)) as workers:
            list(tqdm(workers.map(self._build_lexicon, *zip(*tasks, strict=True)), "Lexicons", len(tasks)))

    def _build_lexicon(self, language: str, variant: int) -> None:
        recipe, settings = self.recipe, self.recipe.lexicons[variant]
        random = Random(f"{language} {variant}")
        dictionary = impoverish(list(read_pairs(recipe.file(recipe.dictionaries, language))), settings, random)
        text = _sample(self._text(language, settings.text), settings.text, random)
        if vectors := settings.vectors:
            vectors = replace(vectors, published=vectors.published and fill(vectors.published, language))
            translations = Anchoring(self.english, dictionary).translations
            lexicon = mapped(own_vectors(text, translations, self.english, vectors), vectors.induce)
        else:
            files = next(filter(None, (recipe.files(each, language) for each in settings.pairs_from)), [])
            pairs = _sample(_heads([read_pairs(path) for path in files], settings.pairs), settings.pairs, random)
            anchoring = Anchoring(self.english, dictionary, text)
            lexicon = anchoring.build(pairs)
            if settings.guesses:
                sentences = [words for words in map(split, text) if 0 < len(words) <= LONGEST]
                lexicon = anchoring.build(pairs, guess_words(self.start, lexicon, sentences), lexicon.ngrams)
        self._save(f"lexicons/{language}-{variant}", lexicon)

    def _text(self, language: str, size: int) -> Iterator[str]:
        files = self.recipe.files(self.recipe.text, language) if self.recipe.text else []
        return _heads([read_sentences(path, language) for path in files], size)

    def english_text(self, sentences: int | None) -> Iterator[str]:
        """About so many: the same share of every source that has English."""
        settings, sources, plain = self.recipe.space, find_sources(self.recipe), Corpus(objective="pseudo")
        usable = [each for each in sources if each.corpus.objective == "translate" or each.language == ENGLISH]
        usable += [Source(path, ENGLISH, plain) for pattern in settings.text for path in self.recipe.files(pattern)]
        sizes = self._count(usable)
        share = min(sentences / sum(sizes[each.key] for each in usable), 1) if sentences else 1
        for source in usable:
            yield from (row[1] for row in source.rows(round(share * sizes[source.key])))

    def _save(self, name: str, lexicon: Lexicon) -> None:
        lexicon.save(part := self._path(name).with_suffix(".part"))
        part.rename(self._path(name))

    def _path(self, name: str) -> Path:
        return self.shared / f"{name}.safetensors"


def _check_record(record: Path, settings: dict[str, Any], folder: Path) -> None:
    if not record.exists():
        record.write_text(json.dumps(settings), encoding="utf-8")
    before, now = json.loads(record.read_text(encoding="utf-8")), json.loads(json.dumps(settings))
    if changed := [name for name in now if now[name] != before.get(name, now[name])]:
        raise ValueError(f"{folder} was built with another `{changed[0]}`. Use another work folder (--work).")


def _heads[Item](files: list[Iterator[Item]], size: int) -> Iterator[Item]:
    """About twice `size` rows, from the start of each file, since some are huge."""
    share = max(2 * size // max(len(files), 1), 5000) if size else 0
    return chain.from_iterable(islice(rows, share) for rows in files)


def _sample[Item](rows: Iterable[Item], size: int, random: Random) -> list[Item]:
    listed = list(rows)
    return random.sample(listed, min(size, len(listed)))
