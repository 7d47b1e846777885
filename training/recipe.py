"""A recipe: everything about one base, read from YAML. Its paths are patterns inside a data folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from .lexicons.mapped import VectorSettings
from .lexicons.space import SpaceSettings
from .settings import load_settings

_ADJUSTABLE = "steps", "minutes", "learning_rate", "validate_every", "trackers", "workers", "threads"

Objective = Literal["translate", "backtranslate", "pseudo", "mass", "bart"]


@dataclass
class LexiconSettings:
    """One of the lexicons that each base language gets. Poor ones prepare the base for a new language's."""

    vectors: VectorSettings | None = None  # with these it is the paper's kind, and not anchored
    pairs_from: list[str] = field(default_factory=list)  # the first pattern that the language has files for
    pairs: int = 500
    words: int | None = None  # how many of the dictionary's words, from its start
    missing: float = 0.0  # the share of those left out at random
    lemmas: bool = False  # leave out inflected forms, as printed dictionaries do
    text: int = 30_000  # sentences
    guesses: bool = False  # the recipe's `start` guesses the text's unknown words, as for a new language


@dataclass
class Corpus:
    """
    Files and Hub datasets (owner/name:config:split). Their names may have {language}, and {pair} for the language
    and en in alphabetical order. A name with neither is English text.
    """

    files: list[str] = field(default_factory=list)
    datasets: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # the language's, then English, if their names do not tell
    codes: dict[str, str] = field(default_factory=dict)  # what these names call a language, if not as the recipe does
    languages: list[str] | None = None  # by default the recipe's. For text, en may be one
    objective: Objective = "translate"  # the others take plain text, or one side of pairs
    directions: list[Literal["to-en", "from-en"]] = field(default_factory=lambda: ["to-en", "from-en"])
    skip: int = 0  # rows at the start of each file or dataset
    cap: int | None = None  # rows for each language
    balance: float = 1.0  # the temperature at which a language's files (its domains) are mixed
    weight: float = 1.0  # a factor on its share, after the temperature


@dataclass
class TrainingSettings:
    steps: int = 10_000
    minutes: float | None = None  # if given, the schedule is fitted into this time too
    batch_tokens: int = 4096  # padding included
    batches: int | None = None  # in a step, over all processes; by default one each
    pool: int = 131_072  # sentences; their target words are the sampled output vocabulary
    shuffle: int = 20_000  # rows of a file that are shuffled together
    longest: int = 100  # words
    temperature: float = 5.0
    sample_by: Literal["language", "corpus"] = "language"  # which sizes the temperature evens out
    from_english: float | None = None  # the share of sentences with another target, if not what their sizes give
    spelling_dropout: float = 0.0  # the share of words whose spelling is hidden, in each pool
    entry_dropout: float = 0.0  # the share that are read as if the lexicon lacked them
    noisy: float = 0.0  # the last share of the run, in which inputs get von Mises-Fisher noise
    kappa: float = 300.0  # its concentration
    label_smoothing: float = 0.1
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    warmup: int = 200  # steps
    cooldown: float | None = 0.6  # the last share of the run, over which the rate falls to 0; if null, as 1 / √step
    precision: Literal["best", "bf16", "fp32"] = "best"
    validate_every: int = 1000  # steps; a checkpoint is saved as often
    trackers: list[str] = field(default_factory=list)  # Accelerate's, such as tensorboard, beside log.jsonl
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
    lexicons: list[LexiconSettings]  # the first is the best: it is the one in a base language's pack
    corpora: list[Corpus]
    validation: Validation
    text: str | None = None  # each language's plain text for its lexicons, or pairs that have it first
    space: SpaceSettings = field(default_factory=SpaceSettings)
    written: dict[str, int] = field(default_factory=dict)  # output words, for each target but English
    model: dict[str, Any] = field(default_factory=dict)  # `LexgraftConfig`
    training: TrainingSettings = field(default_factory=TrainingSettings)
    start: str | None = None  # a base, as a folder or Hub id, whose weights and shared space this one goes on from
    new_weights: bool = False  # take no weights from `start`, so the shape may differ
    teacher: str | None = None  # the base that back-translates: a folder or Hub id
    phrases: int = 0  # at most how many English sentences to count the search's phrases in. With 0, `start`'s stay
    float8: bool = False  # store the weights at a byte each
    ship: list[str] = field(default_factory=list)  # base languages whose packs go with the base
    kits: dict[str, Kit] = field(default_factory=dict)  # new languages whose packs go with it

    def __post_init__(self) -> None:
        if self.start is None and any(each.guesses for each in self.lexicons):
            raise ValueError("lexicons with guesses need a base to guess: name one as `start`")

    def lexicon_settings(self) -> dict[str, Any]:
        """What a base's lexicons depend on, beside its data."""
        names = "start", "space", "dictionaries", "text", "lexicons"
        return {name: value for name, value in asdict(self).items() if name in names}

    def run_settings(self) -> dict[str, Any]:
        """What may not change between a run's start and its end."""
        values = asdict(self) | {f"training.{name}": value for name, value in asdict(self.training).items()}
        free = {"training", "name", "phrases", "float8", "ship", "kits", *(f"training.{name}" for name in _ADJUSTABLE)}
        return {name: value for name, value in values.items() if name not in free}

    def files(self, pattern: str, language: str = "") -> list[Path]:
        return sorted(Path(self.data).expanduser().glob(fill(pattern, language)))

    def file(self, pattern: str, language: str = "") -> Path:
        if not (found := self.files(pattern, language)):
            raise FileNotFoundError(f"There is no {fill(pattern, language)} in the data folder {self.data}.")
        return found[0]


def fill(pattern: str, language: str) -> str:
    return pattern.replace("{language}", language).replace("{pair}", "-".join(sorted([language, "en"])))


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """`overrides` are like `training.steps=100`."""
    return load_settings(Recipe, path, overrides)
