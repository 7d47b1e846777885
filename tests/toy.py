"""A toy language, with its verb last and its adjectives after their nouns, and tiny models for it."""

from random import Random

import numpy as np
import torch
import yaml

from lexgraft.modeling import LexgraftConfig, LexgraftForTranslation
from lexgraft.modeling.adapters import Adapter
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.pack import TO_ENGLISH, Pack
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.training.lexicons.anchored import Anchoring
from lexgraft.training.lexicons.spelling import with_ngram_rows

NOUNS = {"dog": "kuvo", "cat": "mizal", "bird": "tipru", "horse": "halpa", "child": "neni", "farmer": "orbek"}
VERBS = {"sees": "zirat", "follows": "ulmen", "feeds": "papot", "hears": "sedwi"}
ADJECTIVES = {"big": "gorm", "small": "lisk", "old": "avun", "red": "fyrel"}
DICTIONARY = [(word, english) for english, word in (NOUNS | VERBS | ADJECTIVES).items()]
WIDTH = 32
SHAPE = {
    f"{side}_{name}": value
    for side in ("encoder", "decoder")
    for name, value in {"layers": 2, "hidden_size": 48, "ffn_dim": 96, "attention_heads": 4}.items()
}


def make_pairs(count, seed=0):
    random, pairs = Random(seed), []
    for _ in range(count):
        first, second = random.sample(list(NOUNS), 2)
        verb, adjective = random.choice(list(VERBS)), random.choice(list(ADJECTIVES))
        source = f"{NOUNS[first].title()} {ADJECTIVES[adjective]} {NOUNS[second]} {VERBS[verb]}."
        pairs.append((source, f"The {adjective} {first} {verb} the {second}."))
    return pairs


def make_space(seed=0):
    words = [".", ",", "the", "and", *NOUNS, *VERBS, *ADJECTIVES, "7", "12"]
    word_list, _ = WordList.build(words, range(100, 100 - len(words), -1))
    vectors = unit(np.random.default_rng(seed).normal(size=(len(words), WIDTH)))
    return with_ngram_rows(Lexicon(word_list, Rows.quantise(vectors, bits=8)))


def make_model(seed=0, space_seed=0, **settings):
    torch.manual_seed(seed)
    config = LexgraftConfig(vector_size=WIDTH, dropout=0.0, **SHAPE | settings)
    return LexgraftForTranslation(config, make_space(space_seed)).eval()


def make_pack(model, language="xx", adapter_seed=None):
    lexicon = Anchoring(model.english, DICTIONARY).build()
    if adapter_seed is None:
        return Pack(language, lexicon)
    generator, width = torch.Generator().manual_seed(adapter_seed), model.config.encoder_hidden_size
    a, b = (torch.randn(shape, generator=generator) / 3 for shape in [(5, width), (width, 5)])
    return Pack(language, lexicon, adapters={TO_ENGLISH: Adapter({"encoder.layers.0.attention.out": (a, b)})})


PAIRS = list(dict.fromkeys(make_pairs(3000)))
UNSEEN, SEEN = PAIRS[:30], PAIRS[30:]


def write_recipe(folder):
    kit = [(word[::-1], gloss) for word, gloss in DICTIONARY]
    for name, rows in {"xx.words": DICTIONARY, "xx.tsv": SEEN, "kit.words": kit}.items():
        (folder / name).write_text("".join("\t".join(row) + "\n" for row in rows))
    for name, lines in zip(("xx.dev", "en.dev"), zip(*UNSEEN, strict=True), strict=True):
        (folder / name).write_text("\n".join(lines))
    settings = {
        "name": "toy",
        "data": str(folder),
        "languages": ["xx"],
        "written": {"xx": 100},
        "space": {"width": WIDTH, "epochs": 1, "min_count": 1},
        "dictionaries": "{language}.words",
        "text": "{language}.tsv",
        "lexicons": [{"pairs_from": ["{language}.tsv"]}],
        "corpora": [{"files": "{language}.tsv"}],
        "model": SHAPE | {"dropout": 0.0},
        "training": {"steps": 400, "batch_tokens": 256, "pool": 256, "from_english": 0.4, "warmup": 10}
        | {"learning_rate": 0.006, "spelling_dropout": 0.5, "threads": 1},
        "validation": {"files": "{language}.dev", "directions": [["xx", "en"]]},
        "phrases": 1000,
        "float8": True,
        "ship": ["xx"],
        "kits": {"yy": {"dictionary": ["kit.words"]}},
    }
    (folder / "toy.yaml").write_text(yaml.safe_dump(settings))
    return folder / "toy.yaml"
