"""From a trained model to the folder that users load: base, tokenizer and packs."""

import logging
from pathlib import Path

import torch

from lexgraft.modeling import LexgraftForTranslation, LexgraftTokenizer
from lexgraft.modeling.devices import best_dtype
from lexgraft.modeling.pack import Pack

from .data.kit import read_kit
from .packs import build_pack
from .phrases import count_phrases
from .workspace import Workspace

logger = logging.getLogger(__name__)


def export(model: LexgraftForTranslation, workspace: Workspace, out: Path) -> None:
    recipe = workspace.recipe
    model.generation_config.num_beams = 4
    matrices = torch.float8_e4m3fn if recipe.float8 else torch.bfloat16
    state = {
        name: weight.to("cpu", matrices if ".layers." in name and weight.ndim == 2 else torch.bfloat16)
        for name, weight in model.state_dict().items()
    }
    model.load_state_dict(state)  # packs are built for the weights as they are stored
    if recipe.phrases:
        model.phrases = count_phrases(workspace.english_text(recipe.phrases), model.english_words)
    elif recipe.start and not recipe.new_weights:
        model.phrases = workspace.start.phrases
    for code in recipe.ship:
        output = workspace.output(code) if code in recipe.written else None
        model.add_pack(Pack(code, workspace.lexicon(code, 0), output))
    model.to(best_dtype(model.device))
    for code, kit in recipe.kits.items():
        files = [[recipe.file(pattern) for pattern in patterns] for patterns in (kit.dictionary, kit.pairs, kit.text)]
        pack, report = build_pack(model, code, read_kit(model.english, *files))
        logger.info("%s: %s", code, report)
        model.add_pack(pack)
    model.save_pretrained(out, state_dict=state)
    LexgraftTokenizer().save_pretrained(out)
    logger.info("The base is in %s", out)
