"""The real Hub client, against a stand-in on loopback."""

import os
import subprocess
import sys

import pytest
import torch
from huggingface_hub import ModelCard
from peft import PeftModel
from test_packs import logits
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import lexgraft
from lexgraft.cli import main
from toy import make_model, make_pack

LICENSE = "cc-by-4.0"


@pytest.fixture
def folder(model, tmp_path):
    make_pack(model, adapter_seed=1).save(tmp_path / "xx", model.identity())
    return tmp_path / "xx"


@pytest.fixture
def pushed(hub, folder):
    lexgraft.push_to_hub(folder, "me/xx", license=LICENSE)
    return hub.repositories["me/xx"]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # the client waits between its retries


def loaded(*arguments, **options):
    model = make_model()
    model.load_adapter(*arguments, **options)
    return logits(model)


def test_a_pushed_pack_translates_alike_in_a_fresh_process_with_an_empty_cache(hub, example, tmp_path, capsys):
    lexgraft.add_language("eo", **example, out=tmp_path / "eo")
    (tmp_path / "eo" / "notes.txt").write_text("private")
    assert main(["push", str(tmp_path / "eo"), "me/eo", "--license", LICENSE]) == 0
    assert "word list" in capsys.readouterr().err

    repository = hub.repositories["me/eo"]
    assert repository.private and len(repository.commits) == 2
    assert "notes.txt" not in repository.files()
    lines = [
        cell
        for name in ("pairs", "text")
        for line in example[name].read_text().splitlines()
        for cell in line.split("\t")
    ]
    assert not [line for line in lines for data in repository.files().values() if line.encode() in data]
    card = ModelCard(repository.files()["README.md"].decode())
    assert (card.data.language, card.data.license, card.data.library_name) == (["eo", "en"], LICENSE, "lexgraft")
    assert card.data.base_model and [result.metric_type for result in card.data.eval_results] == ["bleu", "chrf"]
    assert "--pack me/eo" in card.text

    script = f"""from lexgraft.cli import main
main(["pull", "me/eo", "--out", "pulled"])
for pack in ("pulled", "me/eo"):
    main(["translate", "--from", "eo", "--pack", pack, {str(example["text"])!r}])"""
    environment = os.environ | {"HF_HOME": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=environment, cwd=tmp_path, check=True
    )
    expected = lexgraft.Translator(packs=[tmp_path / "eo"]).translate(example["text"].read_text().splitlines(), "eo")
    assert done.stdout.decode().splitlines() == ["pulled", *expected, *expected]


def test_revisions_and_subfolders(hub, model, folder, pushed, tmp_path):
    first = pushed.branches["main"]
    make_pack(model).save(tmp_path / "plain", model.identity())
    for place in ({}, {"subfolder": "more/xx", "revision": "draft"}):
        lexgraft.push_to_hub(tmp_path / "plain", "me/xx", license=LICENSE, **place)
    assert not [name for name in pushed.files() if name.startswith(("to-en", "more"))]
    adapted, plain = loaded(folder), loaded(tmp_path / "plain")
    for found, expected in [
        (loaded("me/xx"), plain),
        (loaded("me/xx", revision=first), adapted),
        (loaded(f"me/xx@{first}"), adapted),
        (loaded("me/xx/more/xx@draft"), plain),
        (loaded("me/xx", adapter_kwargs={"subfolder": "more/xx", "revision": "draft"}), plain),
    ]:
        assert torch.equal(found, expected)
    with pytest.raises(OSError, match="no such revision"):
        loaded("me/xx@never")


def test_a_cached_pack_loads_without_the_hub(hub, folder, pushed, monkeypatch, impatient):
    with pytest.raises(OSError, match="me/xx"):
        loaded("me/xx", local_files_only=True)
    expected = loaded("me/xx")
    hub.status = 503
    assert torch.equal(loaded("me/xx"), expected)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert torch.equal(loaded("me/xx"), expected)


@pytest.mark.parametrize(
    ("name", "trouble", "cause"),
    [
        ("me/xx", {"token": "another"}, "private. For a private one, log in with `hf auth login` (401)"),
        ("me/none", {}, "does not exist"),
        ("me/xx", {"status": 503}, "unavailable; try later (503)"),
        ("me/xx", {"cuts": "lexicon.safetensors"}, "interrupted"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(
    hub, pushed, name, trouble, cause, tmp_path, capsys, monkeypatch, impatient
):
    command = ["--out", str(tmp_path / "pulled")]
    with monkeypatch.context() as patch:
        for setting, value in trouble.items():
            patch.setattr(hub, setting, value)
        assert main(["pull", name, *command]) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "pulled").exists()
    assert main(["pull", "me/xx", *command]) == 0


def test_a_push_needs_a_licence_and_consent_to_be_public(hub, folder):
    with pytest.raises(ValueError, match="reveals its words"):
        lexgraft.push_to_hub(folder, "me/xx")
    assert not hub.repositories
    lexgraft.push_to_hub(folder, "me/xx", license=LICENSE, private=False)
    with pytest.raises(ValueError, match="is public"):
        lexgraft.push_to_hub(folder, "me/xx", license=LICENSE)


def test_another_models_repository_is_left_alone(hub, folder):
    hub.add("me/bert", {"config.json": b"{}", "README.md": b"mine"}, private=True)
    with pytest.raises(ValueError, match="holds something else"):
        lexgraft.push_to_hub(folder, "me/bert", license=LICENSE)


def test_another_languages_pack_is_left_alone(model, pushed, tmp_path):
    make_pack(model, "yy").save(tmp_path / "yy", model.identity())
    with pytest.raises(ValueError, match="holds a pack for xx"):
        lexgraft.push_to_hub(tmp_path / "yy", "me/xx", license=LICENSE)


def test_a_base_is_published_with_its_packs(hub, model):
    model.add_pack(make_pack(model, adapter_seed=1))
    model.push_to_hub("me/base", license=LICENSE)
    assert hub.repositories["me/base"].private
    assert torch.equal(logits(AutoModelForSeq2SeqLM.from_pretrained("me/base")), logits(model))
    assert AutoTokenizer.from_pretrained("me/base")("a", src_lang="xx")["input_ids"]
    assert torch.equal(loaded("me/base", subfolder="packs/xx"), logits(model))


def test_only_the_packs_that_fit_a_base_are_listed(hub, tmp_path):
    ours, retrained, foreign = make_model(), make_model(seed=1), make_model(space_seed=1)
    for code, base, seed in [("pt-BR", ours, 1), ("no", retrained, None), ("cc", retrained, 1), ("dd", foreign, None)]:
        make_pack(base, code, seed).save(tmp_path / code, base.identity())
        lexgraft.push_to_hub(tmp_path / code, f"me/{code}", license=LICENSE)
    assert lexgraft.find_packs(ours) == [("no", "me/no", LICENSE), ("pt-BR", "me/pt-BR", LICENSE)]
    assert [found.repo_id for found in lexgraft.find_packs(ours, "no")] == ["me/no"]
    assert [hub.repositories[name].metadata()["language"] for name in ("me/no", "me/pt-BR")] == [
        ["no", "en"],
        ["pt", "en"],
    ]


@pytest.mark.parametrize("subfolder", [None, "to-en"])
def test_peft_is_told_what_to_call(model, folder, subfolder):
    with pytest.raises((KeyError, ValueError), match=r"model\.load_adapter"):
        logits(PeftModel.from_pretrained(model, folder, subfolder=subfolder))
