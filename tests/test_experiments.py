"""Metrics, comparisons and sweeps."""

import json
import sys
from random import Random
from types import SimpleNamespace

import evaluate
import numpy as np
import pytest
import sacrebleu
import yaml
from sacrebleu.significance import PairedTest

from conftest import ROOT
from lexgraft.cli import main
from lexgraft.evaluation.bootstrap import gain_of, mean_correlation, resampled
from lexgraft.evaluation.metrics import Bleu, Chrf, ChrfPlusPlus, Comet
from lexgraft.training.sweeps import running
from toy import UNSEEN, make_pairs

REFERENCES = [english for _, english in make_pairs(200)]


def spoilt(rate):
    random = Random(rate)
    return [" ".join("oops" if random.random() < rate else word for word in text.split()) for text in REFERENCES]


def test_the_metrics_are_sacrebleus_with_its_signatures():
    found = evaluate.combine([Bleu(), Chrf(), ChrfPlusPlus()]).compute(predictions=spoilt(0.2), references=REFERENCES)
    assert found["BLEU"] == sacrebleu.corpus_bleu(spoilt(0.2), [REFERENCES]).score
    assert found["chrF++"] == sacrebleu.corpus_chrf(spoilt(0.2), [REFERENCES], word_order=2).score != found["chrF"]
    assert (
        found["BLEU signature"].startswith("nrefs:1|case:mixed|eff:no|tok:13a") and "nw:2" in found["chrF++ signature"]
    )
    assert Bleu().compute(predictions=["a b c d"], references=[["x", "a b c d"]])["BLEU"] == pytest.approx(100)


def test_comet_gets_each_source_translation_and_reference(monkeypatch):
    scorer = SimpleNamespace(
        predict=lambda rows, **_: SimpleNamespace(
            scores=[float(row == {"src": "s", "mt": "t", "ref": "r"}) for row in rows]
        )
    )
    monkeypatch.setitem(
        sys.modules, "comet", SimpleNamespace(download_model=str, load_from_checkpoint=lambda _: scorer)
    )
    assert Comet().compute(predictions=["t", "x"], references=["r", "r"], sources=["s", "s"])["COMET"] == 50


def test_the_bootstrap_agrees_with_sacrebleus():
    systems, metric = [("a", spoilt(0.2)), ("b", spoilt(0.1))], sacrebleu.BLEU()
    theirs = PairedTest(systems, {"BLEU": metric}, [REFERENCES], test_type="bs")()[1]["BLEU"]
    first, second = (resampled(metric, texts, REFERENCES) for _, texts in systems)
    assert second[0] == theirs[1].score
    assert np.diff(np.percentile(second[1:], [2.5, 97.5]))[0] / 2 == pytest.approx(theirs[1].ci, rel=0.15)
    gain = gain_of(second, first)
    assert 0 < gain.low < gain.gain < gain.high and max(gain.p, theirs[1].p_value) < 0.01
    assert gain_of(first, first) == (0, 0, 0, 1)


def test_correlations_are_averaged_over_fishers_z_if_significant():
    x = np.arange(8.0)
    groups = [(x, x + [1, -1] * 4), (x, x + np.array([1, -1] * 4) / 5)]
    expected = np.tanh(np.mean([np.arctanh(np.corrcoef(*group)[0, 1]) for group in groups]))
    assert mean_correlation([*groups, (x, [1, -1] * 4)]) == pytest.approx(expected)


def test_evaluate_gives_tables_with_gains(recipe, work, tmp_path, capsys):
    for way in ("xx-en", "en-xx"):
        (tmp_path / way).write_text("nothing\n" * len(UNSEEN))
    command = [
        "evaluate",
        "--test",
        f"toy={recipe.parent}/{{language}}.dev",
        "--from",
        "xx",
        "--to",
        "xx",
        "--level",
        "low",
        "xx",
    ]
    command += ["--model", str(work / "base"), "--translations", f"{tmp_path}/{{source}}-{{target}}"]
    assert main([*command, "--json"]) == 0
    tables = json.loads(capsys.readouterr().out)["tables"]
    assert [list(tables[name]) for name in ("Direction", "Resource level", "Domain")] == [
        ["xx→en", "en→xx"],
        ["low xx→en", "low en→xx"],
        ["toy"],
    ]
    ours, other = tables["All"]["mean"].values()
    assert ours["BLEU"] > 80 and other["gains"]["BLEU"]["gain"] == pytest.approx(-ours["BLEU"])
    assert main(command) == 0 and "| toy xx→en |" in capsys.readouterr().out


def sweep(recipe, folder, /, **settings):
    (folder / "sweep.yaml").write_text(
        yaml.safe_dump({"data": str(recipe.parent), "tests": {"toy": "{language}.dev"}} | settings, sort_keys=False)
    )
    assert main(["sweep", str(folder / "sweep.yaml"), "--out", str(folder / "out")]) == 0
    return json.loads((folder / "out/results.json").read_text())


def test_a_sweep_of_packs_resumes_and_draws_its_plots(recipe, work, tmp_path, monkeypatch):
    pack = {
        "model": str(work / "base"),
        "language": "xx",
        "dictionary": "xx.words",
        "pairs": "xx.tsv",
        "adapter": "none",
    }
    first = sweep(recipe, tmp_path, pack=pack, grid={"words_used": [2, 14], "pairs_used": [0]})["cells"]
    assert first[0]["BLEU"] < 50 < first[1]["BLEU"]
    built, build = [], running.build_pack
    monkeypatch.setattr(
        running, "build_pack", lambda *arguments: built.append(len(arguments[2].pairs)) or build(*arguments)
    )
    plots = [{"kind": "curve", "x": "pairs_used", "by": "words_used"}, {"kind": "accuracy"}]
    again = sweep(recipe, tmp_path, pack=pack, grid={"words_used": [2, 14], "pairs_used": [0, 50]}, plots=plots)[
        "cells"
    ]
    assert built == [50, 50] and again[::2] == first
    assert {path.name for path in tmp_path.glob("out/*.png")} == {"curve-pairs_used-words_used.png", "accuracy.png"}


def test_a_sweep_of_bases_compares_objectives_with_parallel_only(recipe, tmp_path):
    text = {"files": "{language}.tsv", "cap": 40}
    methods = {
        "parallel": {},
        **{name: {"corpora+": [text | {"objective": name}]} for name in ("mass", "bart", "backtranslate")},
    }
    methods["backtranslate"]["teacher"] = {"method": "parallel"}
    grid = {"method": methods, "budget": {"tiny": {"training.steps": 3, "kits": {}, "ship": []}}}
    results = sweep(
        recipe,
        tmp_path,
        recipe=str(recipe),
        directions=[["xx", "en"]],
        grid=grid,
        plots=[{"kind": "gain", "x": "method"}],
    )
    rows = results["gain-method"]["budget tiny"]["tables"]["Domain"]["toy"]
    assert [name for name, row in rows.items() if "gains" in row] == ["mass", "bart", "backtranslate"]
    (synthetic,) = tmp_path.glob("out/cells/*/synthetic/en-xx-*.tsv")
    assert [line.split("\t")[0] for line in synthetic.read_text().splitlines()] == [
        line.split("\t")[0] for line in recipe.with_name("xx.tsv").read_text().splitlines()[:40]
    ]
    assert (tmp_path / "out/gain-method.png").stat().st_size


@pytest.mark.parametrize("direction", [["zz", "en"], ["en", "zz"]])
def test_a_direction_that_a_base_lacks_is_refused_before_training(direction, recipe, tmp_path):
    settings = {"data": str(recipe.parent), "tests": {}, "recipe": str(recipe), "grid": {"training.steps": [1]}}
    (path := tmp_path / "sweep.yaml").write_text(yaml.safe_dump(settings | {"directions": [direction]}))
    with pytest.raises(ValueError, match="cannot translate {} to {}".format(*direction)):
        running.Runner(path, [], tmp_path / "out", "").run()
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("path", sorted(ROOT.glob("recipes/sweeps/*.yaml")), ids=lambda path: path.stem)
def test_the_shipped_sweeps_have_distinct_valid_cells(path, tmp_path):
    runner = running.Runner(path, [], tmp_path, "")
    assert len({runner._folder(runner._settings(cell)) for cell in runner.cells}) == len(runner.cells) > 1
