import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, DataCollatorForSeq2Seq

from lexgraft.modeling import LexgraftTokenizer
from lexgraft.modeling.attention import Heads, attend, keep, rotate
from lexgraft.modeling.batching import NOTHING, Sentences
from lexgraft.modeling.losses import log_partition
from lexgraft.modeling.words import split
from lexgraft.training.data.sampling import sampled_batches
from toy import WIDTH, make_model, make_pack, make_pairs

tokenizer = LexgraftTokenizer(src_lang="xx")
PAIRS = [*make_pairs(3), ("Zanele 12 kuvo, 431 mizal papot.", "Zanele feeds 12 dog and 431 cat."), ("Neni.", "Child.")]
PAPER = dict.fromkeys(["word_features", "copy_words", "predict_shapes", "guess_words", "block_loops"], False)


def encode(pairs):
    sources, targets = map(list, zip(*pairs, strict=True))
    return tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")


def sentences_of(model, pairs):
    reader, vocabulary, _ = model.direction("xx", "en")
    return Sentences([(reader, split(source)) for source, _ in pairs], vocabulary, [split(text) for _, text in pairs])


def test_sampled_loss_equals_full_loss_when_every_word_is_sampled(model):
    (batch,) = sampled_batches(sentences_of(model, PAIRS), 1000, range(len(model.english_words)))
    torch.testing.assert_close(model(batch=batch).loss, model(**encode(PAIRS)).loss)


def test_a_sample_holds_only_words_that_come(model):
    (batch,) = sampled_batches(sentences_of(model, PAIRS[-1:]), 1000)
    assert len(batch.keys) == 8 < len(model.english_words)  # the special tokens, two words, and filling
    assert model(batch=batch).loss.isfinite()


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_papers_loss_is_cross_entropy(smoothing):
    model = make_model(**PAPER, encoder_hidden_size=WIDTH)
    model.add_pack(make_pack(model))
    pairs = make_pairs(4)
    output = model(**encode(pairs), label_smoothing=smoothing)
    target = sentences_of(model, pairs).batch(range(4), torch.empty(0)).target
    expected = torch.nn.functional.cross_entropy(
        output.logits.mT, target, ignore_index=NOTHING, label_smoothing=smoothing
    )
    torch.testing.assert_close(output.loss, expected)


def test_log_partition_has_the_value_and_gradient_of_logsumexp():
    torch.manual_seed(0)
    queries, keys, bias = torch.randn(3, 5, 8, requires_grad=True), torch.randn(50, 8), torch.randn(50)
    ours, plain = log_partition(queries, keys, bias), (queries @ keys.T + bias).logsumexp(-1)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(value.square().sum(), queries) for value in (ours, plain)))


@pytest.mark.parametrize("is_causal", [False, True])
def test_attention_agrees_with_torch(is_causal):
    torch.manual_seed(0)
    q, k, v = torch.randn(3, 2, 4, 6, 8)
    mask = None if is_causal else (torch.arange(6) < torch.tensor([[4], [6]]))[:, None, None]
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, mask, is_causal=is_causal)
    q, k, v, expected = (each.transpose(1, 2).flatten(2) for each in (q, k, v, expected))
    heads = Heads(4, 8)
    torch.testing.assert_close(attend(q, keep(k, v, heads), mask, heads), expected)


def test_rotary_scores_depend_on_distance_alone():
    def turned(x, first):
        return rotate(x[None], first + torch.arange(len(x))[None], Heads(1, x.shape[1]))[0]

    torch.manual_seed(0)
    q, k = torch.randn(2, 5, 16)
    torch.testing.assert_close(turned(q, 0) @ turned(k, 0).T, turned(q, 37) @ turned(k, 37).T, atol=1e-4, rtol=0)
    assert not torch.allclose(turned(q, 0) @ turned(k, 0).T, q @ k.T, atol=0.1)


def test_collator_batches_give_a_loss_and_gradients(model):
    features = [tokenizer(source, text_target=target) for source, target in PAIRS]
    loss = model(**DataCollatorForSeq2Seq(tokenizer, model)(features)).loss
    torch.testing.assert_close(loss, model(**encode(PAIRS)).loss)
    loss.backward()
    assert model.encoder.embed.weight.grad.abs().sum() > 0


def test_encoder_and_decoder_may_differ_in_width():
    model = make_model(decoder_hidden_size=64)
    model.add_pack(make_pack(model))
    assert model(**encode(PAIRS)).loss.isfinite()


def test_lexicons_are_neither_parameters_nor_buffers(model):
    assert model.state_dict().keys() == make_model().state_dict().keys()
    assert not list(model.buffers())


def test_auto_classes_load_what_was_saved(model, tmp_path):
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loaded, loaded_tokenizer = AutoModelForSeq2SeqLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert loaded_tokenizer("Kuvo.", src_lang="xx") == tokenizer("Kuvo.")
    torch.testing.assert_close(loaded(**encode(PAIRS)).logits, model(**encode(PAIRS)).logits)
