"""Loading a base without transformers, against loading it with."""

import json

import pytest
import torch

from lexgraft.modeling import LexgraftForTranslation
from lexgraft.modeling.loading import load_model
from toy import make_model, make_pack


@pytest.mark.parametrize("shard", ["1GB", "20KB"])
def test_a_base_loads_as_transformers_loads_it(tmp_path, shard):
    model = make_model(copy_words=False)
    model.add_pack(make_pack(model, adapter_seed=1))
    model.save_pretrained(tmp_path, max_shard_size=shard)
    ours = load_model(tmp_path, device="cpu")
    theirs = LexgraftForTranslation.from_pretrained(tmp_path, dtype=ours.dtype)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)
    assert ours.identity() == theirs.identity()
    assert ours.languages.keys() == theirs.languages.keys() == {"en", "xx"}
    assert vars(ours.config).items() <= vars(theirs.config).items()


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
@pytest.mark.parametrize("is_there", [True, False])
def test_a_damaged_base_is_refused_with_the_name_of_the_file(model, tmp_path, name, is_there):
    model.save_pretrained(tmp_path)
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[:100]) if is_there else path.unlink()
    with pytest.raises((ValueError, OSError), match=name):
        load_model(tmp_path)


def test_weights_of_another_shape_are_refused(model, tmp_path):
    model.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(model.config.to_dict() | {"encoder_layers": 7}))
    with pytest.raises(ValueError, match=r"do not fit its config\.json"):
        load_model(tmp_path)
