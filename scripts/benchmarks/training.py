"""Training on German pairs, beside `MarianMTModel` under `Seq2SeqTrainer` and the CPU's matrix-product rate."""

import json
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.flop_counter import FlopCounterMode
from transformers import MarianConfig, MarianMTModel, Seq2SeqTrainer, Seq2SeqTrainingArguments

from lexgraft import STARTER
from lexgraft.modeling import LexgraftConfig, LexgraftForTranslation
from lexgraft.modeling.batching import NOTHING
from lexgraft.modeling.devices import best_dtype
from lexgraft.modeling.words import fold, split
from lexgraft.training.data.loader import PoolBatcher
from lexgraft.training.launch import train_base
from lexgraft.training.recipe import Recipe
from lexgraft.training.settings import load_settings
from lexgraft.training.workspace import Workspace

_RECIPE = Path(__file__).parents[2] / "recipes" / "starter.yaml"
_WARM, _STEPS = 20, 60  # the steps after the first are timed
_PEER_WARM, _PEER_STEPS = 3, 17
_DTYPE = best_dtype(torch.device("cpu"))


def run(data: Path) -> None:
    changes = {
        "data": str(data),
        "start": STARTER,
        "languages": ["de"],
        "lexicons": [{"pairs_from": ["parallel/tatoeba/{language}-en.tsv.xz"]}],
        "corpora": [{"files": ["parallel/news/{language}-en.tsv.xz", "parallel/wiki/{language}-en.tsv.xz"]}],
        "validation.directions": [["de", "en"]],
        "training.steps": _STEPS,
    }
    rates = [_product_rate()]  # at three times, since a busy spell would flatter the share
    with TemporaryDirectory() as folder:
        recipe = load_settings(Recipe, _RECIPE, changes=changes | {"written": {}, "ship": [], "kits": {}})
        train_base(workspace := Workspace(recipe, Path(folder)), Path(folder) / "base")
        log = [json.loads(line) for line in (Path(folder) / "log.jsonl").read_text().splitlines()]
        first, last = (next(row for row in log if row["step"] == step) for step in (_WARM, _STEPS))
        ours = (last["words"] - first["words"]) / (last["seconds"] - first["seconds"])
        useful = ours * _flops_per_word(workspace)
        rates.append(_product_rate())
        theirs = _marian(workspace, last["words"] / _STEPS)
    rate = max(*rates, _product_rate())
    print(f"| {_DTYPE} | lexgraft | Marian | Ratio |\n|---|---|---|---|")
    print(f"| Target words a second | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} |")
    print(f"\n{useful / 1e9:.0f} GFLOP/s without padding or optimiser, of {rate / 1e9:.0f}: {useful / rate:.0%}")


def _flops_per_word(workspace: Workspace) -> float:
    """Of the forward and backward passes, less the share that is padding."""
    model = LexgraftForTranslation.from_pretrained(STARTER, dtype=_DTYPE)
    flops = words = 0.0
    for batch in PoolBatcher(workspace)[next(workspace.mixture().pools())][:16]:
        with FlopCounterMode(display=False) as counter, torch.autocast("cpu", _DTYPE, _DTYPE.itemsize == 2):
            model(batch=batch).loss.backward()
        flops += counter.get_total_flops() * float(
            (torch.cat([batch.source, batch.target], 1) != NOTHING).float().mean()
        )
        words += int(batch.words)
    return flops / words


def _product_rate(size: int = 2048) -> float:
    matrix, times = torch.randn(size, size, dtype=_DTYPE), []
    for _ in range(20):
        start = time.perf_counter()
        torch.mm(matrix, matrix)
        times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)


def _marian(workspace: Workspace, step_words: float) -> float:
    """On the same pairs, already as ids of words, in batches of like length and the same size."""
    shape, settings = LexgraftConfig.from_pretrained(STARTER), workspace.recipe.training
    rows = [row for pool in islice(workspace.mixture().pools(), 3) for _, rows in pool.rows for row in rows]
    pairs = [[[fold(word.text) for word in split(side)] + ["</s>"] for side in row] for row in rows]
    pairs = [pair for pair in pairs if max(map(len, pair)) <= settings.longest]
    size, counts = len(workspace.start.english_words), Counter(word for pair in pairs for side in pair for word in side)
    ids = {word: place for place, (word, _) in enumerate(counts.most_common(size - 2), 2)}
    examples = [
        {"input_ids": [ids.get(word, 1) for word in source], "labels": [ids.get(word, 1) for word in target]}
        for source, target in pairs
    ]
    names = [f"{side}_{name}" for side in ("encoder", "decoder") for name in ("layers", "ffn_dim", "attention_heads")]
    same = {name: getattr(shape, name) for name in [*names, "dropout", "pad_token_id", "decoder_start_token_id"]}
    config = MarianConfig(vocab_size=size, d_model=shape.decoder_hidden_size, **same)

    def collate(examples: list[dict[str, list[int]]]) -> dict[str, torch.Tensor]:
        source, labels = ([torch.tensor(each[name]) for each in examples] for name in ("input_ids", "labels"))
        padded = pad_sequence(source, True)
        return {"input_ids": padded, "attention_mask": padded != 0, "labels": pad_sequence(labels, True, -100)}

    marks = []  # when each batch began, and its words

    class Trainer(Seq2SeqTrainer):
        def training_step(self, model: Any, inputs: Any, *others: Any) -> torch.Tensor:
            marks.append((time.perf_counter(), int((inputs["labels"] != -100).sum())))
            return super().training_step(model, inputs, *others)

    batches, length = settings.batches or 1, sum(len(target) for _, target in pairs) / len(pairs)
    arguments = Seq2SeqTrainingArguments(
        str(workspace.folder / "marian"),
        per_device_train_batch_size=round(step_words / batches / length),
        gradient_accumulation_steps=batches,
        max_steps=_PEER_STEPS,
        train_sampling_strategy="group_by_length",
        use_cpu=True,
        bf16=_DTYPE.itemsize == 2,
        save_strategy="no",
        report_to=[],
    )
    Trainer(MarianMTModel(config), arguments, collate, examples).train()
    timed = marks[_PEER_WARM * batches :]
    return sum(words for _, words in timed) / (time.perf_counter() - timed[0][0])
