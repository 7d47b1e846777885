"""Real optimiser steps of the first paper's model, on a batch as large as its recipe's."""

import resource
import time
from pathlib import Path

import torch

from lexgraft import STARTER
from lexgraft.modeling import LexgraftConfig, LexgraftForTranslation
from lexgraft.modeling.batching import Sentences
from lexgraft.modeling.devices import best_dtype
from lexgraft.modeling.words import split
from lexgraft.training.data.corpora import read_pairs
from lexgraft.training.data.sampling import sampled_batches
from lexgraft.training.optimizers import make_optimizers
from lexgraft.training.recipe import load_recipe

_STEPS = 4


def run(data: Path) -> None:
    recipe = load_recipe(Path(__file__).parents[2] / "recipes/paper.yaml", ["training.learning_rate=1e-4"])
    reader, english, _ = LexgraftForTranslation.from_pretrained(STARTER).direction("de", "en")
    model = LexgraftForTranslation(LexgraftConfig(**recipe.model), english.lexicon).train()
    pairs = [pair for _, pair in zip(range(4000), read_pairs(data / "parallel/news/de-en.tsv.xz"), strict=False)]
    sentences = Sentences([(reader, split(text)) for text, _ in pairs], english, [split(text) for _, text in pairs])
    batches = sampled_batches(sentences, recipe.training.batch_tokens, range(len(english)))
    (optimizer,), dtype = make_optimizers(model, recipe.training), best_dtype(model.device)
    print(f"{model.num_parameters():,} parameters\n\n| Step | Loss | Target words | Seconds |\n|---|---|---|---|")
    for step, batch in enumerate(batches[len(batches) // 2 :][:_STEPS], 1):
        start = time.perf_counter()
        with torch.autocast("cpu", dtype, dtype != torch.float32):
            loss = model(batch=batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"| {step} | {loss.item():.2f} | {batch.words:,} | {time.perf_counter() - start:.1f} |", flush=True)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
