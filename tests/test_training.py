import filecmp
import json
import math
import os
import signal
import socket
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from conftest import ROOT
from lexgraft import Translator
from lexgraft.modeling import LexgraftConfig, LexgraftForTranslation
from lexgraft.modeling.lexicon import Origin
from lexgraft.training import loop
from lexgraft.training.data.loader import PoolBatcher, Position, stream
from lexgraft.training.launch import main
from lexgraft.training.recipe import load_recipe
from lexgraft.training.workspace import Workspace
from toy import UNSEEN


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


SHORT = ["training.steps=8", "training.validate_every=3", "training.noisy=0.5", "training.shuffle=50", "kits={}"]
KILLED_WHILE_SAVING = """
import os, signal, sys, torch
from lexgraft.training.launch import main

def save(*arguments, saves=iter(range(100)), save=torch.save, **options):
    if next(saves) == 4:  # the second optimiser of the second checkpoint
        os.kill(os.getpid(), signal.SIGKILL)
    save(*arguments, **options)

torch.save = save
main(sys.argv[1:])
"""


@pytest.fixture
def arguments(recipe, work, tmp_path):
    return lambda name, *more: [str(recipe), *SHORT, *more, "--work", str(tmp_path / name), "--lexicons", str(work)]


def weights(folder):
    return load_file(next(folder.glob("checkpoints/step-*/model.safetensors")))


def validated(folder):
    lines = map(json.loads, (folder / "log.jsonl").read_text().splitlines())
    return {line["step"]: line["validation/mean"] for line in lines if "validation/mean" in line}


def test_a_run_killed_while_saving_resumes_to_the_weights_of_an_unbroken_one(arguments, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, *arguments("broken", "model.dropout=0.1")])
    assert killed.returncode == -signal.SIGKILL
    assert {path.name for path in tmp_path.glob("broken/checkpoints/*/")} == {"partial", "step-00000003"}
    for name in ("broken", "whole"):
        main(arguments(name, "model.dropout=0.1"))
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert validated(tmp_path / "broken") == validated(tmp_path / "whole")


def test_batches_side_by_side_give_the_weights_of_batches_in_turn(arguments, tmp_path, monkeypatch):
    settings, threads = (
        ["training.batches=4", "training.precision=fp32", "training.optimizer=adam"],
        torch.get_num_threads(),
    )
    main(arguments("threads", *settings, "training.threads=2"))
    monkeypatch.setattr(loop.Run, "_learn_side_by_side", lambda run, batches: list(map(run._learn, batches)))
    main(arguments("turns", *settings))
    torch.set_num_threads(threads)
    torch.testing.assert_close(weights(tmp_path / "threads"), weights(tmp_path / "turns"), atol=1e-4, rtol=0)


def test_a_run_goes_on_from_another_base_which_guesses_for_its_lexicons(recipe, work, tmp_path):
    lexicons = "lexicons=[{pairs_from: ['{language}.tsv']}, {words: 12, guesses: true}]"
    settings = [str(recipe), *SHORT, "training.learning_rate=1e-5", lexicons, "--work", str(tmp_path)]
    with pytest.raises(ValueError, match="name one as `start`"):
        main(settings)
    with pytest.raises(ValueError, match="decoder_attention_heads=2"):
        main([*settings, f"start={work / 'base'}", "model.decoder_attention_heads=2"])
    main([*settings, f"start={work / 'base'}", "phrases=0"])
    assert filecmp.cmp(*(folder / "base" / "phrases.safetensors" for folder in (work, tmp_path)), shallow=False)
    sources, english = map(list, zip(*UNSEEN, strict=True))
    assert np.mean(np.equal(Translator(tmp_path / "base").translate(sources, "xx"), english)) >= 0.9
    origins = Workspace(load_recipe(recipe), tmp_path).lexicon("xx", 1).evidence.origins
    assert (origins == Origin.GUESS).sum() == 2


def test_a_base_of_another_shape_can_start_from_a_space_and_so_share_its_lexicons(recipe, work, tmp_path):
    settings = [f"start={work / 'base'}", "new_weights=true", "model.encoder_layers=3"]
    main([str(recipe), *SHORT, *settings, "--work", str(tmp_path)])
    old, new = (LexgraftForTranslation.from_pretrained(folder / "base") for folder in (work, tmp_path))
    assert len(new.encoder.layers) == 3 != len(old.encoder.layers)
    assert new.identity().space == old.identity().space


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoint(arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "rate_factor", lambda step, *_: 1 if step < 5 else math.inf)
    with pytest.raises(FloatingPointError, match="step 6"):
        main(arguments("run"))
    assert list(validated(tmp_path / "run")) == [3]
    assert all(weight.isfinite().all() for weight in weights(tmp_path / "run").values())


def test_a_run_is_not_resumed_under_another_recipe(arguments):
    main(arguments("run"))
    with pytest.raises(ValueError, match=r"another `training\.seed`"):
        main(arguments("run", "training.seed=1"))


def test_the_base_is_the_checkpoint_that_validated_best(arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "rate_factor", lambda step, *_: 1 if step < 3 else -1)  # it then climbs the loss
    main(arguments("short", "training.noisy=0", "training.steps=3"))
    main(arguments("long", "training.noisy=0"))
    losses = validated(tmp_path / "long")
    assert min(losses, key=losses.get) == 3
    torch.testing.assert_close(
        *(load_file(tmp_path / name / "base/model.safetensors") for name in ("short", "long")), atol=0, rtol=0
    )


@pytest.mark.parametrize("strategy", ["ddp", "zero2", "zero3"])
def test_two_processes_match_one_with_the_same_global_batch(arguments, tmp_path, strategy):
    settings = ["training.optimizer=adam", "training.batches=4", "training.precision=fp32", "float8=false"]
    main(arguments("one", *settings))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--config_file", ROOT / f"recipes/accelerate/{strategy}.yaml"]
    command = [
        sys.executable,
        *launch,
        f"--main_process_port={port}",
        ROOT / "scripts/train.py",
        *arguments("two", *settings),
    ]
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    # Gloo's threads can abort a process as Python exits, so the run is judged by what it wrote.
    assert done.returncode == 0 or "terminate called without an active exception" in done.stderr, done.stderr
    assert len(list(tmp_path.glob("two/checkpoints/step-00000008/random_states_*"))) == 2
    assert validated(tmp_path / "two") == pytest.approx(validated(tmp_path / "one"), abs=1e-3)
    one, two = (load_file(tmp_path / name / "checkpoints/best.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=5e-4, rtol=0)
    assert Translator(tmp_path / "two/base").translate([UNSEEN[0][0]], "xx")


def test_the_papers_model_has_the_papers_size():
    recipe = load_recipe(ROOT / "recipes/paper.yaml")
    with torch.device("meta"):
        model = LexgraftForTranslation(LexgraftConfig(**recipe.model))
    assert model.num_parameters(only_trainable=True) == 101_950_920
    assert recipe.training.batches * recipe.training.batch_tokens == 122_880
    assert len({"en", *recipe.languages}) == 14


@pytest.mark.parametrize("path", sorted(ROOT.glob("recipes/*.yaml")), ids=lambda path: path.stem)
def test_no_recipe_trains_on_a_language_of_its_kits(path):
    recipe = load_recipe(path)
    assert not set(recipe.languages) & set(recipe.kits)


def test_a_misspelt_setting_is_named(recipe):
    with pytest.raises(ValueError, match=r"toy.yaml: unknown setting stepz"):
        load_recipe(recipe, ["training.stepz=1"])
