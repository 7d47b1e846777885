"""Cross-entropy over frozen output vectors, without ever holding all the logits."""

import torch
from torch import Tensor

from .batching import NOTHING, Batch
from .linear import Lora
from .network import NEVER, Head, Memory
from .vocabulary import UNKNOWN

_LOGITS_AT_ONCE = {"cpu": 1 << 22, "cuda": 1 << 29}  # on a CPU, few enough to stay in cache


def word_losses(head: Head, hidden: Tensor, batch: Batch, memory: Memory, lora: Lora, smoothing: float) -> Tensor:
    """[B, T]: minus the log of each target word's probability, summed over the ways to write it."""
    queries, target = head.project(hidden, lora), batch.target
    keys, bias = _output_words(batch, queries)
    pointing = head.pointer_logits(hidden, memory, lora).float()
    is_word = target != NOTHING
    listed = pointing.new_zeros(target.shape).masked_scatter(is_word, log_partition(queries[is_word], keys, bias))
    total = torch.cat([listed[..., None], pointing], dim=-1).logsumexp(-1)

    pointed = target[..., None] == memory.pointers[:, None]
    is_listed = target < len(keys)
    own = _logit_of(torch.where(is_listed, target.clamp(min=0), UNKNOWN), queries, keys, bias)
    own = own.masked_fill(~is_listed & pointed.any(-1), NEVER)
    right = torch.cat([own[..., None], pointing.masked_fill(~pointed, NEVER)], dim=-1).logsumexp(-1)
    if smoothing:
        right = right.lerp((queries * keys.mean(0, dtype=torch.float32)).sum(-1) + bias.mean(), smoothing)
    return total - right


def riddle_losses(head: Head, batch: Batch, memory: Memory) -> Tensor:
    """[n]: the same for each of the batch's riddles."""
    assert head.guess is not None
    # With none the head still runs, since parallel processes must all use the same weights.
    rows, places, answers = (batch.source.new_zeros(0, 3) if batch.riddles is None else batch.riddles).unbind(1)
    queries = head.guess(memory.states[rows, places])
    keys, bias = _output_words(batch, queries)
    return log_partition(queries, keys, bias) - _logit_of(answers, queries, keys, bias)


def log_partition(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    """
    The logsumexp of each query's logits. The keys are frozen, so its whole gradient is the mean key under
    the softmax. That is taken at once, a few rows at a time, and the logits are forgotten.
    """
    rows = _LOGITS_AT_ONCE.get(keys.device.type, _LOGITS_AT_ONCE["cpu"]) // len(keys) + 1
    needs_gradient, totals, means = queries.requires_grad, [], []
    chunks = queries.flatten(0, -2).split(rows)
    room = keys.new_empty(len(chunks[0]), len(keys))  # fresh memory for each chunk would cost as much as its softmax
    with torch.no_grad():
        for chunk in chunks:
            logits = torch.addmm(bias.to(keys.dtype), chunk, keys.T, out=room[: len(chunk)])
            largest = logits.amax(-1).float()
            probs = torch.softmax(logits, -1, out=logits)
            totals.append(largest - probs.amax(-1).float().log())
            if needs_gradient:
                means.append(probs @ keys)
    total = torch.cat(totals).view(queries.shape[:-1])
    if not needs_gradient:
        return total
    return total + ((queries - queries.detach()) * torch.cat(means).view_as(queries)).sum(-1)


def _output_words(batch: Batch, queries: Tensor) -> tuple[Tensor, Tensor]:
    keys = batch.keys[:, : queries.shape[-1]].to(queries.dtype)
    return keys, torch.zeros(len(keys), device=keys.device) if batch.bias is None else batch.bias


def _logit_of(ids: Tensor, queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    return (queries.float() * keys[ids]).sum(-1) + bias[ids]
