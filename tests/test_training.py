import json
from itertools import islice

import numpy as np
import pytest
import torch
import yaml

from conftest import ROOT
from lexgraft import Translator
from lexgraft.modeling import LexgraftForTranslation
from lexgraft.training import loop
from lexgraft.training.data.loader import PoolBatcher, Position, stream
from lexgraft.training.data.mixture import temperature_shares
from lexgraft.training.launch import main
from lexgraft.training.recipe import load_recipe
from lexgraft.training.workspace import Workspace
from toy import DICTIONARY, SHAPE, WIDTH, make_pairs

PAIRS = list(dict.fromkeys(make_pairs(3000)))
UNSEEN, SEEN = PAIRS[:30], PAIRS[30:]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    kit = [(word[::-1], gloss) for word, gloss in DICTIONARY]
    for name, rows in {"xx.words": DICTIONARY, "xx.pairs": SEEN, "kit.words": kit}.items():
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
        "text": "{language}.pairs",
        "lexicons": [{"pairs_from": ["{language}.pairs"]}],
        "corpora": [{"files": "{language}.pairs"}],
        "model": SHAPE | {"dropout": 0.0},
        "training": {"steps": 400, "batch_tokens": 256, "pool": 256, "from_english": 0.4, "warmup": 10}
        | {"learning_rate": 0.006, "spelling_dropout": 0.5, "threads": 1},
        "validation": {"files": "{language}.dev", "directions": [["xx", "en"]]},
        "float8": True,
        "ship": ["xx"],
        "kits": {"yy": {"dictionary": ["kit.words"]}},
    }
    (folder / "toy.yaml").write_text(yaml.safe_dump(settings))
    return folder / "toy.yaml"


@pytest.fixture(scope="module")
def work(recipe):
    main([str(recipe), "--work", str(recipe.parent / "work")])
    return recipe.parent / "work"


def test_a_tiny_model_learns_both_directions_from_scratch(work):
    sources, english = map(list, zip(*UNSEEN, strict=True))
    translator = Translator(work / "base")
    assert np.mean(np.equal(translator.translate(sources, "xx"), english)) >= 0.9
    assert np.mean(np.equal(translator.translate(english, "en", "xx"), sources)) >= 0.9


def test_it_reads_a_new_language_from_a_dictionary_alone(work):
    sources = [" ".join(word[::-1] for word in source[:-1].split()).capitalize() + "." for source, _ in UNSEEN]
    assert np.mean(np.equal(Translator(work / "base").translate(sources, "yy"), [text for _, text in UNSEEN])) >= 0.7


@pytest.mark.parametrize("stop", [3, 13])
def test_a_resumed_stream_gives_the_batches_of_an_unbroken_one(recipe, work, stop):
    def batches(start, count):
        workspace = Workspace(load_recipe(recipe), work)
        return list(islice(stream(workspace.mixture(), PoolBatcher(workspace), start, torch.device("cpu")), count))

    whole = batches(Position(), 25)
    resumed = batches(whole[stop - 1][1], 25 - stop)
    torch.testing.assert_close(*([vars(batch) for batch, _ in each] for each in (resumed, whole[stop:])))


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(recipe, work, tmp_path, monkeypatch):
    def run(name):
        (tmp_path / name).mkdir(exist_ok=True)
        if not (space := tmp_path / name / "english.safetensors").exists():
            space.write_bytes((work / space.name).read_bytes())
        settings = ["training.steps=8", "training.validate_every=3", "model.dropout=0.1", "float8=false"]
        main([str(recipe), *settings, "--work", str(tmp_path / name)])
        return LexgraftForTranslation.from_pretrained(tmp_path / name / "base").state_dict()

    def stop_at_five(progress, settings, rate_factor=loop.rate_factor):
        if progress.step == 5:
            raise KeyboardInterrupt
        return rate_factor(progress, settings)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "rate_factor", stop_at_five)
        run("broken")
    torch.testing.assert_close(run("broken"), run("whole"), atol=0, rtol=0)
    assert [json.loads(line)["step"] for line in (tmp_path / "broken/log.jsonl").read_text().splitlines()] == [3, 6, 8]


def test_temperature_flattens_shares():
    np.testing.assert_allclose(temperature_shares([32, 1], 5), [2 / 3, 1 / 3])


@pytest.mark.parametrize("path", sorted(ROOT.glob("recipes/*.yaml")), ids=lambda path: path.stem)
def test_no_recipe_trains_on_a_language_of_its_kits(path):
    recipe = load_recipe(path)
    assert not set(recipe.languages) & set(recipe.kits)


def test_a_misspelt_setting_is_named(recipe):
    with pytest.raises(ValueError, match=r"toy.yaml: unknown setting stepz"):
        load_recipe(recipe, ["training.stepz=1"])
