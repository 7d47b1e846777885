"""Training on German pairs, beside `MarianMTModel` under `Seq2SeqTrainer` and the CPU's matrix-product rate."""

import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import harmonic_mean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.flop_counter import FlopCounterMode
from transformers import MarianConfig, MarianMTModel, Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from lexgraft import STARTER
from lexgraft.modeling import LexgraftConfig, LexgraftForTranslation
from lexgraft.modeling.batching import NOTHING
from lexgraft.modeling.devices import best_dtype
from lexgraft.modeling.words import fold, split
from lexgraft.training.data.loader import PoolBatcher
from lexgraft.training.launch import make_accelerator
from lexgraft.training.loop import Run
from lexgraft.training.recipe import Recipe
from lexgraft.training.settings import load_settings
from lexgraft.training.workspace import Workspace

_RECIPE = Path(__file__).parents[2] / "recipes" / "starter.yaml"
_WARM, _TURNS = 3, 22  # the turns after the first are timed
_OUR_STEPS = 2  # in a turn, to the peer's one
_DTYPE = best_dtype(torch.device("cpu"))


class Turn(NamedTuple):
    words: int
    seconds: float


def run(data: Path) -> None:
    changes = {
        "data": str(data),
        "start": STARTER,
        "languages": ["de"],
        "lexicons": [{"pairs_from": ["parallel/tatoeba/{language}-en.tsv.xz"]}],
        "corpora": [{"files": ["parallel/news/{language}-en.tsv.xz", "parallel/wiki/{language}-en.tsv.xz"]}],
        "validation.directions": [["de", "en"]],
    }
    with TemporaryDirectory() as folder:
        recipe = load_settings(Recipe, _RECIPE, changes=changes | {"written": {}, "ship": [], "kits": {}})
        (workspace := Workspace(recipe, Path(folder))).prepare()
        steps = Run(workspace, make_accelerator(workspace)).steps(PoolBatcher(workspace))
        turns, rates = list[Turn](), list[float]()

        def take_turn() -> None:
            """The sides and the products take turns, so that a busy spell slows them all."""
            start = time.perf_counter()
            words = sum(int(words) for _, words in islice(steps, _OUR_STEPS))
            turns.append(Turn(words, time.perf_counter() - start))
            rates.extend(_product_rates())

        take_turn()
        theirs = _rate(_marian(workspace, turns[0].words / _OUR_STEPS, take_turn))
        useful = (ours := _rate(turns)) * _flops_per_word(workspace)
    print(f"| {_DTYPE} | lexgraft | Marian | Ratio |\n|---|---|---|---|")
    print(f"| Target words a second | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} |")
    print(f"\n{useful / 1e9:.0f} GFLOP/s without padding or optimiser.")
    for name, rate in ("mean", harmonic_mean(rates)), ("best", max(rates)):
        print(f"Of the {name} product rate, {rate / 1e9:.0f}: {useful / rate:.0%}")


def _rate(turns: list[Turn]) -> float:
    return sum(turn.words for turn in turns[_WARM:]) / sum(turn.seconds for turn in turns[_WARM:])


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


def _product_rates(size: int = 2048) -> list[float]:
    matrix, times = torch.randn(size, size, dtype=_DTYPE), []
    for _ in range(10):
        start = time.perf_counter()
        torch.mm(matrix, matrix)
        times.append(time.perf_counter() - start)
    return [2 * size**3 / seconds for seconds in times]


def _marian(workspace: Workspace, step_words: float, between_steps: Callable[[], None]) -> list[Turn]:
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

    turns, counted = list[Turn](), list[int]()

    class Trainer(Seq2SeqTrainer):
        def training_step(self, model: Any, inputs: Any, *others: Any) -> torch.Tensor:
            counted.append(int((inputs["labels"] != -100).sum()))
            return super().training_step(model, inputs, *others)

    class Clock(TrainerCallback):
        def on_step_begin(self, *_: Any, **__: Any) -> None:
            counted.clear()
            self.start = time.perf_counter()

        def on_step_end(self, *_: Any, **__: Any) -> None:
            turns.append(Turn(sum(counted), time.perf_counter() - self.start))
            between_steps()

    batches, length = settings.batches or 1, sum(len(target) for _, target in pairs) / len(pairs)
    arguments = Seq2SeqTrainingArguments(
        str(workspace.folder / "marian"),
        per_device_train_batch_size=round(step_words / batches / length),
        gradient_accumulation_steps=batches,
        max_steps=_TURNS,
        train_sampling_strategy="group_by_length",
        use_cpu=True,
        bf16=_DTYPE.itemsize == 2,
        save_strategy="no",
        report_to=[],
    )
    Trainer(MarianMTModel(config), arguments, collate, examples, callbacks=[Clock()]).train()
    return turns
