"""A recipe: everything about one base, read from YAML. Its paths are patterns inside a data folder."""

import types
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import yaml

from .lexicons.space import SpaceSettings


@dataclass
class LexiconSettings:
    """One of the lexicons that each base language gets. Poor ones prepare the base for a new language's."""

    pairs_from: list[str]  # the first pattern that the language has files for
    pairs: int = 500
    words: int | None = None  # how many of the dictionary's words, from its start
    missing: float = 0.0  # the share of those left out at random
    lemmas: bool = False  # leave out inflected forms, as printed dictionaries do
    text: int = 30_000  # sentences


@dataclass
class Corpus:
    files: str  # pairs if the pattern has {language}; else English text, which is made pseudo-foreign
    languages: list[str] | None = None  # by default all
    weight: float = 1.0  # a factor on its share, after the temperature


@dataclass
class TrainingSettings:
    steps: int = 10_000
    minutes: float | None = None  # if given, the schedule is fitted into this time too
    batch_tokens: int = 4096  # per process, padding included
    accumulate: int = 1
    pool: int = 131_072  # sentences; their target words are the sampled output vocabulary
    longest: int = 100  # words
    temperature: float = 5.0
    from_english: float = 0.1  # the share of sentences that are translated out of English
    spelling_dropout: float = 0.0  # the share of words whose spelling is hidden, in each pool
    entry_dropout: float = 0.0  # the share that are read as if the lexicon lacked them
    label_smoothing: float = 0.1
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    warmup: int = 200  # steps
    cooldown: float = 0.6  # the last share of the run, over which the rate falls to 0
    validate_every: int = 1000  # steps; a checkpoint is saved as often
    workers: int = 0  # processes that prepare batches: a multiple of the number of lexicons saves memory
    threads: int | None = None  # of each process; by default they share all the cores
    seed: int = 0


@dataclass
class Validation:
    files: str  # line-aligned, with {language}
    directions: list[tuple[str, str]]
    sentences: int = 250


@dataclass
class Kit:
    dictionary: list[str] = field(default_factory=list)
    pairs: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)


@dataclass
class Recipe:
    name: str
    data: str
    languages: list[str]
    dictionaries: str
    text: str  # pairs whose first column is each language's plain text
    lexicons: list[LexiconSettings]  # the first is the best: it is the one in a base language's pack
    corpora: list[Corpus]
    validation: Validation
    space: SpaceSettings = field(default_factory=SpaceSettings)
    written: dict[str, int] = field(default_factory=dict)  # output words, for each target but English
    model: dict[str, Any] = field(default_factory=dict)  # `LexgraftConfig`
    training: TrainingSettings = field(default_factory=TrainingSettings)
    float8: bool = False  # store the weights at a byte each
    ship: list[str] = field(default_factory=list)  # base languages whose packs go with the base
    kits: dict[str, Kit] = field(default_factory=dict)  # new languages whose packs go with it

    def files(self, pattern: str, language: str = "") -> list[Path]:
        return sorted(Path(self.data).expanduser().glob(pattern.format(language=language)))

    def file(self, pattern: str, language: str = "") -> Path:
        if not (found := self.files(pattern, language)):
            raise FileNotFoundError(f"There is no {pattern.format(language=language)} in the data folder {self.data}.")
        return found[0]


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """`overrides` are like `training.steps=100`."""
    try:
        values = yaml.safe_load(path.read_text(encoding="utf-8"))
        for override in overrides:
            name, _, value = override.partition("=")
            *sections, key = name.split(".")
            section = values
            for part in sections:
                section = section.setdefault(part, {})
            section[key] = yaml.safe_load(value)
        return _build(Recipe, values)
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error


def _build(kind: Any, value: Any) -> Any:
    if is_dataclass(kind) and isinstance(kind, type):
        if unknown := set(value) - (known := {each.name for each in fields(kind)}):
            raise ValueError(
                f"unknown setting {', '.join(map(str, unknown))}; here there are {', '.join(sorted(known))}"
            )
        hints = get_type_hints(kind)
        return kind(**{name: _build(hints[name], inner) for name, inner in value.items()})
    if get_origin(kind) is types.UnionType:
        return None if value is None else _build(get_args(kind)[0], value)
    if get_origin(kind) is list:
        return [_build(get_args(kind)[0], inner) for inner in value]
    if get_origin(kind) is dict:
        return {_build(str, name): _build(get_args(kind)[1], inner) for name, inner in value.items()}
    if kind is str and not isinstance(value, str):
        raise ValueError(f"{value!r} is not text; put it in quotes (YAML reads no and on as booleans)")
    return float(value) if kind is float else value  # YAML reads 1e-3 as text
