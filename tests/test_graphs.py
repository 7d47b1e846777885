"""The int8 graphs, against the PyTorch network that they are made from."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from lexgraft import Translator
from lexgraft.modeling import decoding, translation
from lexgraft.modeling.attention import Heads, attend, keep
from lexgraft.modeling.batching import NOTHING
from lexgraft.modeling.calibration import Ranges
from lexgraft.modeling.graphs import Graphs
from lexgraft.modeling.linear import Linear, deferred, linear_frozen, linear_picked, linear_unrounded, made_by, pick
from lexgraft.modeling.loading import load_model
from lexgraft.modeling.rest import Rest
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.shortlist import NEAR, Sketch, guessed
from lexgraft.modeling.vocabulary import TRAITS
from lexgraft.modeling.words import join, split
from toy import UNSEEN, make_model, make_pack, make_pairs

SOURCES = [source for source, _ in make_pairs(6)]


def searched(model, sources=SOURCES, direction=("xx", "en"), **options):
    found = translation.translate(model, model.direction(*direction), [*map(split, sources)], SearchOptions(**options))
    return [join(each[0].words) for each in found], [each[0].score for each in found]


@pytest.mark.parametrize("switch", [None, "word_features", "copy_words", "predict_shapes", "block_loops"])
def test_graphs_score_as_the_network_does(switch):
    model = make_model(**{switch: False} if switch else {})
    model.add_pack(make_pack(model, adapter_seed=1))
    sources = [source for source, _ in make_pairs(20)]
    ours, exact = (zip(*searched(model, sources, max_words=3, int8=on), strict=True) for on in (True, False))
    # An untrained model has near ties, which rounding may break the other way.
    gaps = sorted(abs(one[1] - other[1]) for one, other in zip(ours, exact, strict=True) if one[0] == other[0])
    assert len(gaps) >= 12
    assert 0 < gaps[-2] < 0.03  # a tie of shapes may not show in the text


@pytest.mark.parametrize("side", [0, 1])
def test_a_trained_base_translates_alike_in_int8(work, monkeypatch, side):
    monkeypatch.setattr(decoding, "COMMON", 8)  # so that the toy's few words need a shortlist
    model, sources, direction = load_model(work / "base"), [pair[side] for pair in UNSEEN], [("xx", "en"), ("en", "xx")]
    plain = searched(model.float(), sources, direction[side], int8=False, shortlist=False)[0]
    assert searched(model, sources, direction[side])[0] == plain


@pytest.mark.parametrize("rows", [1, 7])
@pytest.mark.parametrize("width", [63, 320])
def test_the_largest_inputs_do_not_overflow_a_product(rows, width):
    weight, inputs = torch.rand(40, width, generator=torch.Generator().manual_seed(0)) + 1, torch.ones(1, rows, width)
    weight[::2] *= -1
    with Ranges() as ranges:
        F.linear(inputs, weight)
    largest = inputs * ranges.of(weight)[1]
    found = Graphs(ranges).run("product", None, lambda x: F.linear(x, weight), (largest.numpy(),), 1)
    torch.testing.assert_close(torch.from_numpy(found), F.linear(largest, weight), rtol=0.01, atol=0)


def rounding_error(function, *inputs):
    with torch.no_grad(), Ranges() as ranges:
        expected = function(*inputs)
    found = Graphs(ranges).run("any", None, function, tuple(each.numpy() for each in inputs), 1)
    return (torch.from_numpy(found) - expected).norm() / expected.norm()


def test_an_outsize_output_of_a_norm_does_not_blur_the_others():
    torch.manual_seed(0)
    norm, layer = torch.nn.LayerNorm(64), Linear(64, 32)
    with torch.no_grad():
        norm.bias[0], layer.weight[:, 0] = 200, 0
    assert rounding_error(lambda x: layer(norm(x)), torch.randn(2, 50, 64)) < 0.03


def test_outputs_of_a_norm_from_an_earlier_graph_are_rounded_as_its_own():
    torch.manual_seed(0)
    norm, layer, x = torch.nn.LayerNorm(64), Linear(64, 32), torch.randn(2, 50, 64)
    with torch.no_grad(), Ranges() as ranges:
        norm.bias[0] = 200
        normed = norm(x)
    own = Graphs(ranges).run("own", None, lambda x: layer(norm(x)), (x.numpy(),), 1)
    given = Graphs(ranges).run("given", None, lambda x: layer(made_by(x, norm)), (normed.numpy(),), 1)
    assert given == pytest.approx(own, abs=0.02)


@pytest.mark.parametrize("has_adapter", [False, True])
def test_a_deferred_layer_is_folded_into_whole_and_picked_rows(has_adapter):
    def score(x, ids, bias):
        queries = deferred(norm(x), layer, lora)
        picked = linear_picked(queries, pick(ids, keys, bias, queries))
        return torch.cat([linear_unrounded(queries, keys), linear_frozen(queries, keys), picked], -1)

    torch.manual_seed(0)
    norm, layer, keys = torch.nn.LayerNorm(64), Linear(64, 30), torch.randn(40, 30)
    torch.nn.init.normal_(norm.bias)
    lora = {layer.name: (torch.randn(2, 64) / 4, torch.randn(30, 2) / 4)} if has_adapter else {}
    assert rounding_error(score, torch.randn(3, 20, 64), torch.randint(40, (3, 16)), torch.randn(3, 1, 16)) < 0.02


@pytest.mark.parametrize("places", [1, 9, 80])
@pytest.mark.parametrize("is_extreme", [False, True])
def test_attention_in_int8_agrees_with_torch(places, is_extreme):
    def read(q, k, v, mask):
        return attend(q, keep(k, v, heads), mask, heads)

    heads, generator = Heads(3, 16), torch.Generator().manual_seed(0)
    q, k, v = (torch.randn(2, rows, 48, generator=generator) for rows in (4, places, places))
    if is_extreme:  # every value is as large as any, where a product could overflow
        q, k, v = q.sign(), k.sign(), v.sign()
    mask = torch.rand(2, 1, 4, places, generator=generator).index_fill(-1, torch.tensor(0), 1) > 0.3
    with Ranges() as ranges:
        expected = read(q, k, v, mask)
    found = Graphs(ranges).run("attention", None, read, tuple(each.numpy() for each in (q, k, v, mask)), 1)
    assert (torch.from_numpy(found) - expected).norm() < 0.06 * expected.norm()


@pytest.mark.parametrize("size", [0.0, 0.05, 0.1])
def test_the_rest_has_the_logit_of_all_its_words_together(size):
    generator = torch.Generator().manual_seed(0)
    keys = torch.randn(20_000, 16, generator=generator) @ torch.randn(16, 16, generator=generator) + 1
    queries = size * torch.randn(5, 16, generator=generator)
    exact = (queries @ keys.T).logsumexp(-1, keepdim=True)
    torch.testing.assert_close(Rest.of(keys).logit(queries), exact, atol=0.15, rtol=0)


def test_with_the_rest_a_shortlist_gives_nearly_the_probabilities_of_all_words(translator, monkeypatch):
    def score(**options):
        text = ["Die apteker verkoop medisyne aan ou mense wat nie meer dorp toe kan loop nie."]
        return searched(translator.model, text, ("af", "en"), beams=1, int8=False, **options)[1][0]

    exact, estimated = score(shortlist=False), score()
    monkeypatch.setattr(decoding.Decoding, "_rest", lambda *_: None)
    assert abs(estimated - exact) < abs(score() - exact) / 2


@pytest.mark.parametrize("rounded", [False, True])
def test_the_shortlist_has_what_the_context_suggests_for_an_unknown_word(translator, monkeypatch, rounded):
    def written(**options):
        text = ["Duisende vlorgers besoek elke somer die eiland se strande."]
        return searched(translator.model, text, ("af", "en"), **options)[0][0]

    assert "tourists" in written(shortlist=False, int8=False)
    assert "tourists" in written(int8=rounded)
    monkeypatch.setattr(translator.model.config, "guess_words", False)
    assert "tourists" not in written(int8=rounded)


def test_only_words_without_an_entry_are_guessed(translator):
    def guess(states):
        return states[:, :2].astype(int)

    inputs, _ = translator.model.languages["af"].reader.embed(split("hond vlorgers , 1998 snorksters"))
    rows = np.array([[0, 1, 2, 3], [4, 0, NOTHING, NOTHING]] * 50)  # padding must not pass for the last word
    states = np.arange(rows.size).reshape(*rows.shape, 1).repeat(3, -1)
    ids = guessed(guess, inputs, states, rows)
    assert (ids[..., :2] == np.where(np.isin(rows, [1, 4])[..., None], states[..., :2], NOTHING)).all()
    assert (ids[..., 2:] == NOTHING).all()


def test_a_translation_does_not_depend_on_the_threads(translator):
    texts, threads, found = (
        ["Die olifante drink soggens by die rivier, waar niemand hulle pla nie."],
        torch.get_num_threads(),
        [],
    )
    for count in (1, 3, threads):
        torch.set_num_threads(count)
        found.append(translator.translate(texts, "af"))
    assert found[0] == found[1] == found[2]


def test_a_translation_does_not_depend_on_its_batch(translator):
    texts = [
        "Die apteker verkoop medisyne aan ou mense wat nie meer dorp toe kan loop nie.",
        "Reën.",
        "In 1998 het die munisipaliteit besluit om die ou brug af te breek, maar niemand wou daarvoor betaal nie.",
        "Ons het die vergadering uitgestel omdat die voorsitter se motor in die modder vasgeval het.",
    ]
    together = translator.results(texts, "af")
    alone = [translator.results([text], "af")[0] for text in texts]
    assert [each.text for each in together] == [each.text for each in alone]
    assert [each.confidence for each in together] == pytest.approx([each.confidence for each in alone], abs=1e-4)


@pytest.mark.parametrize("fused", [False, True])
def test_graphs_follow_the_weights_when_they_are_trained(model, fused):
    before = searched(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.1, fused=fused)
    sum(weight.square().sum() for weight in model.parameters()).backward()
    optimizer.step()
    fresh = make_model()
    fresh.load_state_dict(model.state_dict())
    fresh.add_pack(make_pack(fresh))
    assert searched(model) == searched(fresh) != before


def test_graphs_follow_an_edit_that_pytorch_does_not_count(model):
    before = searched(model)
    model.decoder.layers[0].feed.up.weight.data[20:] *= -1
    assert searched(model) != before


def test_a_hooked_model_is_run_as_it_is(model):
    shapes = []
    model.decoder.norm.register_forward_hook(lambda layer, inputs, output: shapes.append(output.shape))
    assert searched(model) == searched(model, int8=False)
    assert shapes


@pytest.mark.parametrize("rounded", [False, True])
def test_there_may_be_more_beams_than_words(model, rounded):
    assert all(searched(model, SOURCES[:2], beams=64, int8=rounded)[0])


def test_the_sketch_finds_most_of_the_nearest_words(translator):
    keys = translator.model.english_words.keys(torch.device("cpu"), torch.float32)
    sketch, vectors = Sketch.of(keys), keys[1000::100, :-TRAITS]
    nearest = (vectors @ keys[:, :-TRAITS].T).topk(4).indices
    found = (vectors @ sketch.basis[:, :-TRAITS].T @ sketch.keys.T).topk(NEAR).indices
    assert (nearest[..., None] == found[:, None]).any(-1).float().mean() > 0.9


def test_each_adapter_has_its_own_results(model):
    for code, seed in ("aa", 1), ("bb", 2):
        model.add_pack(make_pack(model, code, seed))
    translator = Translator(model)
    first, second, again = (translator.results(SOURCES, code) for code in ("aa", "bb", "aa"))
    assert first == again != second


def test_translating_leaves_no_telemetry_behind(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    script = "import lexgraft, os; lexgraft.Translator(device='cpu').translate(['Dit reën.'], 'af'); "
    script += "print(os.environ['ORT_DISABLE_TELEMETRY'])"
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment | {"HOME": str(tmp_path)}, capture_output=True
    )
    assert done.stdout == b"1\n"
    assert not list(tmp_path.rglob("*onnxruntime*"))


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_forked_child_can_translate_and_end():
    script = """
import gc, os, signal, torch, lexgraft
torch.set_num_threads(2)
translator = lexgraft.Translator(device="cpu")
expected = translator.translate(["Dit reën."], "af")
if not os.fork():
    signal.alarm(30)
    assert translator.translate(["Dit reën."], "af") == expected
    del translator
    gc.collect()
else:
    print(os.wait()[1])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0\n"
