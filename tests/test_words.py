import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexgraft.modeling import LexgraftTokenizer
from lexgraft.modeling.sentences import LONGEST, check_segmented, pieces
from lexgraft.modeling.words import divide, fold, join, romanise, split

WHOLE = ["क्या", "தமிழ்", "دل\u200cها", "ශ්\u200dරී", "ọ̀rọ̀", "ng'ombe", "haʼa", "ʻōlelo", "s7ílhen", "ma55", "İzmir"]
LITERAL = ["https://example.org/a?b=1", "a@example.org", "👩‍👩‍👧", "<a href=\"b c\" id='d'>", "<br />"]


@pytest.mark.parametrize("word", WHOLE + LITERAL)
def test_words_stay_whole(word):
    assert [each.text for each in split(f"({word}), {word}.")] == ["(", word, ")", ",", word, "."]


def test_a_number_is_parted_from_its_ending():
    divided = divide(split("1990'larda 3de 20-jarige"), lambda key: False)
    assert [word.text for word in divided] == ["1990", "'larda", "3", "de", "20", "-", "jarige"]


def test_other_ways_to_type_a_text_give_its_words():
    assert split("’n ree\u0308n\u00a0val\u00ad") == split("'n reën val")


def test_case_does_not_change_a_turkish_word():
    assert fold("İLK") == fold("ilk")
    assert fold("IŞIK") == fold("ışık")


def test_only_other_scripts_are_romanised():
    assert [romanise(word) for word in ("Скопје", "Αθήνα", "Málaga")] == ["Skopje", "Athina", "Málaga"]


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])))
def test_joining_undoes_splitting(text):
    assert split(join(split(text))) == split(text)


@given(st.text())
def test_the_tokenizer_gives_back_the_words(text):
    tokenizer = LexgraftTokenizer()
    assert tokenizer.decode(tokenizer(text, src_lang="xx").input_ids, skip_special_tokens=True) == join(split(text))


def test_a_tag_with_spaces_passes_through_the_tokenizer():
    tokenizer, text = LexgraftTokenizer(), 'a <b id="c d">e</b>'
    assert tokenizer.decode(tokenizer(text, src_lang="xx").input_ids, skip_special_tokens=True) == text


def test_special_tokens_in_text_are_text():
    tokenizer = LexgraftTokenizer()
    assert tokenizer("a </s> <pad>", src_lang="xx").input_ids.count(tokenizer.eos_token_id) == 1


@pytest.mark.parametrize("stop", [". ", "። ", "। ", "؟ ", "。"])
def test_sentences_end_in_any_script(stop):
    assert len(pieces(f"Dit reën{stop}Ek bly tuis{stop}Môre werk ek{stop}", "af")) == 3


@given(st.lists(st.sampled_from(["een", "twee,", "drie;", "vier"]), max_size=400))
def test_long_sentences_are_cut_and_lose_nothing(words):
    found = pieces(" ".join(words), "af")
    assert [word for piece in found for word in piece] == split(" ".join(words))
    assert all(0 < len(piece) <= LONGEST for piece in found)


def test_an_ordinal_does_not_end_a_sentence():
    assert len(pieces("Hann kom 3. maí. Hún kom ekki.", "is")) == 2


def test_text_without_spaces_must_be_segmented():
    text = "我们明天早上一起去河边的市场买鱼"
    with pytest.raises(ValueError, match=r"line 3.*Segment"):
        check_segmented({3: text}, "line")
    check_segmented({1: "Een aanhaling maak nie die hele teks onleesbaar nie. " * 3, 2: text}, "line")
