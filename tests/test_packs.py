import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from peft import LoraConfig, PeftModel
from transformers import AutoModelForSeq2SeqLM

from lexgraft.modeling import LexgraftTokenizer
from toy import make_model, make_pack, make_pairs

SOURCES, TARGETS = map(list, zip(*make_pairs(3), strict=True))


def logits(model, language="xx"):
    batch = LexgraftTokenizer()(SOURCES, text_target=TARGETS, src_lang=language, padding=True, return_tensors="pt")
    with torch.no_grad():
        return model(**batch).logits


@pytest.fixture
def folder(model, tmp_path):
    make_pack(model, adapter_seed=1).save(tmp_path / "xx", model.identity())
    return tmp_path / "xx"


def test_a_pack_with_an_adapter_reloads_to_the_same_logits(model, folder):
    plain = logits(model)
    model.add_pack(make_pack(model, adapter_seed=1))
    fresh = make_model()
    fresh.load_adapter(folder)
    assert torch.equal(logits(fresh), logits(model))
    assert not torch.allclose(logits(fresh), plain, atol=0.01)


def test_an_adapter_equals_its_product_added_to_the_weight(model):
    pack = make_pack(model, adapter_seed=1)
    ((down, up),) = pack.adapters["to-en"].factors.values()
    adapted = make_model()
    adapted.add_pack(pack)
    model.encoder.layers[0].attention.out.weight.data += up @ down
    torch.testing.assert_close(logits(adapted), logits(model), atol=1e-4, rtol=1e-4)


def test_peft_reads_the_adapter_as_we_do(model, folder):
    config = LoraConfig.from_pretrained(folder / "to-en")
    config.base_model_name_or_path = None
    theirs = PeftModel.from_pretrained(model, folder / "to-en", config=config)
    (ours := make_model()).load_adapter(folder)
    torch.testing.assert_close(logits(ours), logits(theirs), atol=1e-4, rtol=1e-4)


def test_a_pack_is_json_and_safetensors_that_others_can_read(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors"}
    assert len({path.stat().st_mode for path in files}) == 1


@pytest.mark.parametrize("codes", [("to", "train"), ("myv_Cyrl", "pt-BR"), ("pt-BR", "myv_Cyrl")])
def test_packs_do_not_change_each_other(model, codes, tmp_path):
    plain, alone = logits(model), []
    for seed, code in enumerate(codes):
        single = make_model()
        for each in (single, model):
            each.add_pack(make_pack(each, code, seed))
        alone.append(logits(single, code))
    model.save_pretrained(tmp_path)
    for each in (model, AutoModelForSeq2SeqLM.from_pretrained(tmp_path)):
        with ThreadPoolExecutor(3) as threads:
            found = list(threads.map(logits, [each] * 12, [*codes, "xx"] * 4))
        torch.testing.assert_close(found, [*alone, plain] * 4)


def test_a_pack_replaces_the_last_of_its_language(model, folder):
    plain = logits(model)
    model.load_adapter(folder)
    model.add_pack(make_pack(model))
    assert torch.equal(logits(model), plain)


@pytest.mark.parametrize(
    ("other", "cause"), [({"seed": 1}, "other weights"), ({"space_seed": 1}, "other shared space")]
)
def test_a_pack_for_another_base_is_refused(folder, other, cause):
    model = make_model(**other)
    with pytest.raises(ValueError, match=cause):
        model.load_adapter(folder)
    assert "xx" not in model.languages


def test_a_newer_format_is_refused(model, folder):
    manifest = folder / "pack.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(ValueError, match="format 99"):
        model.load_adapter(folder)


@pytest.mark.parametrize("name", ["pack.json", "lexicon.safetensors", "to-en/adapter_model.safetensors"])
def test_a_truncated_pack_is_refused_and_the_model_stays(model, folder, name):
    before = logits(model)
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(ValueError, match="Cannot load the pack"):
        model.load_adapter(folder)
    assert torch.equal(logits(model), before)
