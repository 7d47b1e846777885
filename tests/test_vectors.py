"""The first paper's way to a lexicon, and its noise."""

import fasttext
import numpy as np
import pytest
import torch
from scipy.special import ive
from torch.nn import functional as F

import lexgraft
from benchmarks import oracle
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.pack import Pack
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.modeling.words import split
from lexgraft.training.adaptation import PAPER, Example, batches_of, learn
from lexgraft.training.lexicons import cbow
from lexgraft.training.lexicons.induction import induce
from lexgraft.training.lexicons.neighbours import csls, nearest, nn_accuracy
from lexgraft.training.lexicons.rcsls import procrustes, rcsls, rcsls_loss
from lexgraft.training.lexicons.vectors import read_vectors
from lexgraft.training.vmf import estimate_kappa, sample_vmf
from toy import DICTIONARY, WIDTH, make_model, make_pairs

SOURCE, TARGET = map(torch.from_numpy, oracle.spaces(6000, 32, noise=0.5))
SAME = torch.arange(len(SOURCE))[:, None].expand(-1, 2)
PAIRS = torch.cat([SAME[:500], torch.tensor([[0, 1], [2, 1], [2, 7]])])  # some words have several translations


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    corpus = cbow.write_corpus((source for source, _ in make_pairs(3000)), folder / "text", cbow.tokenizer())
    cbow.train_fasttext(corpus, 40, 30, thread=1, t=1, bucket=100_000).save_model(str(folder / "model.bin"))
    return folder / "model.bin"


def test_rcsls_agrees_with_the_oracle():
    arrays, start = [each.numpy() for each in (SOURCE, TARGET, PAIRS)], procrustes(SOURCE, TARGET, PAIRS)
    for ours, theirs in zip(
        rcsls_loss(start, SOURCE, TARGET, PAIRS), oracle.rcsls_loss(start.numpy(), *arrays), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    matrix = rcsls(SOURCE, TARGET, PAIRS, rate=4)
    np.testing.assert_allclose(matrix, oracle.rcsls(*arrays, rate=4), atol=5e-3)
    assert rcsls_loss(matrix, SOURCE, TARGET, PAIRS)[0] < rcsls_loss(start, SOURCE, TARGET, PAIRS)[0]


def test_procrustes_recovers_a_rotation():
    turn = torch.linalg.qr(torch.randn(32, 32, generator=torch.Generator().manual_seed(0)))[0]
    torch.testing.assert_close(procrustes(SOURCE, SOURCE @ turn, SAME), turn, atol=1e-4, rtol=0)


def test_retrieval_follows_its_definitions():
    mapped = SOURCE[:2000] @ procrustes(SOURCE, TARGET, PAIRS)
    cosines = mapped @ TARGET.T
    torch.testing.assert_close(nearest(mapped, TARGET, 10)[0], cosines.topk(10).values)
    scores = 2 * cosines - cosines.topk(10, 1).values.mean(1, keepdim=True) - cosines.topk(10, 0).values.mean(0)
    assert torch.equal(csls(mapped, TARGET)[:, 0], scores.argmax(1))
    right = (cosines.argmax(1) == SAME[:2000, 0]).sum().item()
    assert nn_accuracy(mapped, TARGET, SAME[:2000], words=4000) == right / 4000


def test_induction_grows_a_tiny_dictionary_into_a_right_one():
    source, target = SOURCE[:1000], TARGET[:1000]
    assert nn_accuracy(source @ procrustes(source, target, SAME[:20]), target, SAME[:1000]) < 0.5
    induced = induce(source, target, SAME[:20])
    assert len(induced) > 800 and (induced[:, 0] == induced[:, 1]).float().mean() > 0.95


@pytest.mark.parametrize(("width", "kappa"), [(300, 300), (300, 3000), (3, 2)])
def test_vmf_noise_has_the_mean_that_theory_gives(width, kappa):
    mean = F.normalize(torch.arange(width).float(), dim=0)
    drawn = sample_vmf(mean.expand(20_000, -1), kappa, np.random.default_rng(0))
    torch.testing.assert_close(drawn.norm(dim=1), torch.ones(len(drawn)))
    length = ive(width / 2, kappa) / ive(width / 2 - 1, kappa)
    assert (drawn @ mean).mean().item() == pytest.approx(length, abs=0.03 / width**0.5)
    assert (drawn.mean(0) - length * mean).norm() < 0.015


def test_kappa_is_estimated_from_two_spaces_of_one_language():
    words, _ = WordList.build(list(map(str, range(len(TARGET)))), range(len(TARGET)))
    blurred = sample_vmf(TARGET, 80, np.random.default_rng(0)).flip(1)
    assert estimate_kappa(
        *(Lexicon(words, Rows.quantise(each.numpy(), 8)) for each in (TARGET, blurred))
    ) == pytest.approx(80, rel=0.05)


def test_epochs_grow_as_the_corpus_shrinks():
    assert [cbow.epochs_for(size) for size in (100, 31_250, 176_777, 1_000_000, 40_000_000)] == [75, 75, 27, 10, 10]


def test_moses_tokens_are_not_escaped():
    assert cbow.tokenizer("fr")("L'eau & le <vin>.") == ["L'", "eau", "&", "le", "<", "vin", ">", "."]


def test_our_vectors_point_where_fasttexts_do(binary, hub):
    words, model = [*dict(DICTIONARY), "mizalë", "halpas", "zirato"], fasttext.load_model(str(binary))
    theirs = unit(np.stack([model.get_word_vector(word) for word in words]))
    hub.add("me/fasttext-xx-vectors", {"model.bin": binary.read_bytes()})
    for name in (binary, "me/fasttext-xx-vectors"):
        cosines = (read_vectors(name).read(words).vectors * theirs).sum(1)
        assert cosines[:-3].min() > 0.9999 and cosines.min() > 0.98  # untrained n-gram rows are pruned


@pytest.mark.parametrize("header", ["", "4 3\n"])
def test_a_vec_file_is_read_whole_whatever_spaces_its_words_hold(tmp_path, header):
    words, rows = (
        ["new york 1", "a\u00a0b", "c\u2009d", "Plain"],
        np.array([[1, 2, 3], [0, 1, 0], [-1, 0, 0.5], [3, 2, 1]]),
    )
    (tmp_path / "a.vec").write_text(
        header + "".join(f"{word} {' '.join(map(str, row))} \n" for word, row in zip(words, rows, strict=True))
    )
    found = read_vectors(tmp_path / "a.vec").read([word.lower() for word in words])
    np.testing.assert_allclose(found.vectors, unit(rows), atol=0.01)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.vec", "line 3: expected a word and 3 numbers"), ("a.bin", "not a whole fastText")]
)
def test_bad_vectors_are_named(tmp_path, name, cause):
    (tmp_path / name).write_text("2 3\nhuis 1 2 3\nperd 1 2\n")
    with pytest.raises(ValueError, match=cause):
        read_vectors(tmp_path / name)


@pytest.mark.parametrize("source", ["vectors", "text"])
def test_a_mapped_pack_puts_words_at_their_translations_on_any_base(model, binary, tmp_path, source):
    words = [word + ending for word, _ in DICTIONARY for ending in ("", "ix")]
    rows = np.random.default_rng(0).normal(size=(len(DICTIONARY), 40)).repeat(2, 0)
    (tmp_path / "a.vec").write_text(
        "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows, strict=True))
    )
    (tmp_path / "words.tsv").write_text("".join(f"{word}\t{gloss}\n" for word, gloss in DICTIONARY))
    given = (
        {"vectors": tmp_path / "a.vec"}
        if source == "vectors"
        else {"text": binary.with_name("text"), "method": "rcsls"}
    )
    lexgraft.add_language("xx", tmp_path / "words.tsv", model=model, out=tmp_path / "xx", **given)
    lexgraft.add_language(
        "xx", update=tmp_path / "xx", model=(other := make_model(space_seed=1)), out=tmp_path / "again"
    )
    for base, name in ((model, "xx"), (other, "again")):
        lexicon = Pack.load(tmp_path / name, base.identity(), base.english).lexicon
        found = lexicon.read(words[source == "vectors" :: 2]).vectors
        assert found.shape == (len(DICTIONARY), WIDTH)
        best = (found @ base.english.read([gloss for _, gloss in DICTIONARY]).vectors.T).argmax(1)
        assert np.mean(best == np.arange(len(best))) >= (0.9 if source == "vectors" else 0.3)


def test_the_papers_adapter_trains_g_and_discards_its_update(model):
    examples, seen = [Example(model.languages["xx"].reader, *map(split, pair)) for pair in make_pairs(8)], []
    model.head.project.register_forward_hook(lambda layer, given, out: seen.append(out - given[0] @ layer.weight.T))
    before = model.identity()
    adapter = learn(model, batches_of(model, examples, PAPER), PAPER)
    assert [len(change) for change in seen] == [8] * 200
    assert seen[0].abs().max() < 1e-4 and seen[-1].abs().max() > 0.1
    assert model.identity() == before
    assert all(name.startswith("encoder") and len(a) == 5 and b.any() for name, (a, b) in adapter.factors.items())
