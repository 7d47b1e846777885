import pytest
import torch

from lexgraft.modeling import LexgraftTokenizer, search, translation
from lexgraft.modeling.topk import top
from toy import make_model, make_pack, make_pairs

tokenizer = LexgraftTokenizer(src_lang="xx")
SOURCES = [*(source for source, _ in make_pairs(3)), "Kuvo.", "Neni lisk Zanele 431 tipru, halpa avun 7 orbek ulmen."]


def generate(model, sources, **options):
    batch = tokenizer(sources, padding=True, return_tensors="pt")
    output = model.generate(**batch, return_dict_in_generate=True, **options)
    return tokenizer.batch_decode(output.sequences, skip_special_tokens=True), output.sequences_scores


@pytest.mark.parametrize("beams", [1, 4])
def test_batched_equals_single(model, beams):
    texts, scores = generate(model, SOURCES, num_beams=beams)
    singles = [generate(model, [source], num_beams=beams) for source in SOURCES]
    assert texts == [text for (text,), _ in singles]
    torch.testing.assert_close(scores, torch.cat([score for _, score in singles]))


def test_batches_side_by_side_equal_one_batch(model, monkeypatch):
    threads, whole = torch.get_num_threads(), generate(model, SOURCES, num_beams=2)[0]
    monkeypatch.setitem(translation._SEARCH_SIZE, "cpu", 60)
    assert generate(model, SOURCES, num_beams=2)[0] == whole
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("copies", [False, True])
def test_a_score_from_the_cache_is_the_mean_log_probability_without_one(beams, copies):
    model = make_model(predict_shapes=False, block_loops=False, copy_words=copies)
    model.add_pack(make_pack(model))
    sources = ["Neni lisk tipru, halpa avun orbek ulmen.", "Kuvo lisk."]
    texts, scores = generate(model, sources, num_beams=beams)
    assert max(len(text.split()) for text in texts) > 2 * search._TIDY_EVERY
    for source, text, score in zip(sources, texts, scores, strict=True):
        pair = tokenizer([source], text_target=[text.replace(".", " .").replace(",", " ,")], return_tensors="pt")
        torch.testing.assert_close(score, -model(**pair).loss)


@pytest.mark.parametrize("switch", ["word_features", "copy_words", "predict_shapes", "guess_words", "block_loops"])
def test_each_addition_can_be_switched_off_alone(switch):
    model = make_model(**{switch: False})
    model.add_pack(make_pack(model))
    texts, scores = generate(model, SOURCES, num_beams=2)
    assert all(texts)
    assert scores.isfinite().all()


def test_results_come_best_first(model):
    texts, scores = generate(model, SOURCES[:1], num_beams=4, num_return_sequences=3)
    assert len(set(texts)) == 3
    assert scores.tolist() == sorted(scores.tolist(), reverse=True)


@pytest.mark.parametrize("seed", range(4))
def test_even_an_untrained_model_neither_loops_nor_invents_numbers(seed):
    model = make_model(seed, predict_shapes=False)
    model.add_pack(make_pack(model))
    for source, text in zip(SOURCES, generate(model, SOURCES, num_beams=2)[0], strict=True):
        words = text.lower().replace(".", " .").replace(",", " ,").split()
        phrases = list(zip(words, words[1:], words[2:], strict=False))
        assert len(set(phrases)) == len(phrases)
        assert all(words.count(number) <= source.count(number) for number in ("7", "12", "431"))
        assert "<unk>" not in words


def test_the_length_limit_counts_words():
    model = make_model(predict_shapes=False)
    model.add_pack(make_pack(model))
    assert all(1 <= len(text.split()) <= 2 for text in generate(model, SOURCES, max_new_tokens=2)[0])


@pytest.mark.parametrize("option", [{"do_sample": True}, {"repetition_penalty": 1.3}, {"bad_words_ids": [[7]]}])
def test_options_that_cannot_be_honoured_are_refused_by_name(model, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        generate(model, SOURCES, **option)


def test_a_missing_pack_is_named(model):
    with pytest.raises(ValueError, match=r"no pack for 'yy'.*xx"):
        model.generate(**tokenizer(["Kuvo."], src_lang="yy", return_tensors="pt"))


@pytest.mark.parametrize("width", [10, 640, 1001])
def test_top_agrees_with_topk(width):
    values = torch.rand(3, 4, width, generator=torch.Generator().manual_seed(width))
    torch.testing.assert_close(tuple(top(values, 4)), tuple(values.topk(4)))
