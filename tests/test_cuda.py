"""The CUDA path against the CPU's. With a GPU, the other tests' toy base and packs are trained on it as well."""

import pytest
import torch

import lexgraft
from lexgraft.evaluation.scores import score
from lexgraft.modeling import LexgraftForTranslation, LexgraftTokenizer
from lexgraft.modeling.batching import Sentences
from lexgraft.modeling.words import split
from toy import make_pairs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

GERMAN = [
    "Der Hund schläft unter dem Tisch.",
    "Am 3. Mai 1998 zog meine Schwester mit ihren zwei Kindern nach Okwuosa.",
    "Wir wissen nicht, warum der Zug heute so spät kam, aber wir haben auf dich gewartet.",
    "Danke!",
]


def test_the_loss_and_its_gradients_are_those_of_the_cpu(model):
    reader, vocabulary, _ = model.direction("xx", "en")
    pairs = [(split(source), split(english)) for source, english in [*make_pairs(5), ("Kuvo 7.", "7 dogs")]]
    sentences = Sentences([(reader, source) for source, _ in pairs], vocabulary, [english for _, english in pairs])
    batch = sentences.batch(range(len(pairs)), vocabulary.keys(model.device, model.dtype))

    def learn(device):
        loss = model.to(device)(batch=batch.to(device)).loss
        return [each.cpu() for each in (loss, *torch.autograd.grad(loss, list(model.parameters())))]

    torch.testing.assert_close(learn("cuda"), learn("cpu"), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("beams", [1, 4])
def test_generate_gives_the_translations_of_the_cpu(beams):
    model = LexgraftForTranslation.from_pretrained(lexgraft.STARTER, dtype=torch.float32)
    batch = LexgraftTokenizer()(GERMAN, src_lang="de", return_tensors="pt", padding=True)
    expected = model.generate(**batch, num_beams=beams)
    assert torch.equal(model.cuda().generate(**batch.to("cuda"), num_beams=beams).cpu(), expected)


def test_the_translator_takes_the_gpu_and_nearly_agrees_with_the_cpu(translator):
    assert translator.model.device.type == "cuda"
    expected = lexgraft.Translator(device="cpu").translate(GERMAN, "de")
    assert score(translator.translate(GERMAN, "de"), expected).chrf > 80


def test_a_pack_that_was_built_on_the_gpu_translates_on_the_cpu(example, tmp_path):
    lexgraft.add_language("eo", **example, out=tmp_path / "eo")
    translator = lexgraft.Translator(packs=[tmp_path / "eo"], device="cpu")
    (text,) = translator.translate(["La kuracisto aĉetis du blankajn ĉevalojn."], "eo")
    assert all(word in text for word in ("doctor", "two", "white", "horse"))
