"""Beam search over words. With one beam it is greedy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from .guards import Guards
from .layers import LayerCache
from .network import Decoder, Head, Memory
from .vocabulary import END, START, UNKNOWN

_BLOCK = 64


@dataclass(frozen=True)
class SearchOptions:
    beams: int = 4
    length_penalty: float = 1.0  # scores are divided by the length to this power
    max_words: int | None = None  # by default twice the source's, and ten more
    results: int = 1
    use_cache: bool = True

    def __post_init__(self) -> None:
        if not 1 <= self.results <= self.beams <= 64:
            raise ValueError(f"Use 1 to 64 beams, and no more results than beams: got {self.beams} and {self.results}.")
        if self.max_words is not None and self.max_words < 1:
            raise ValueError(f"The length limit must be at least 1, not {self.max_words}.")


class Hypothesis(NamedTuple):
    score: float
    ids: list[int]
    shapes: list[int]


def search(
    decoder: Decoder,
    head: Head,
    keys: Tensor,
    memory: Memory,
    options: SearchOptions,
    copy_only: Sequence[int],
    guards: Guards | None,
) -> list[list[Hypothesis]]:
    """
    Each sentence's best hypotheses, best first. Words in `copy_only` are written only if the source has them.
    A sentence leaves the batch when it is done, and its result does not depend on the others.
    """
    device, size, beams = keys.device, len(keys), options.beams
    # A word that can only be copied takes the logit column of the first pointer to it.
    batch_ids = memory.pointers
    if batch_ids.shape[1]:
        first = (batch_ids[:, :, None] == batch_ids[:, None]).byte().argmax(-1)
        memory = memory._replace(pointers=torch.where(batch_ids >= size, size + first, batch_ids))
    banned = torch.tensor([START, UNKNOWN, *copy_only], device=device)
    limits = (2 * memory.mask.sum(-1).flatten() + 10).clamp(max=options.max_words or 1 << 30).tolist()
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    active = list(range(len(limits)))

    # Of the B active sentences' n hypotheses: scores [B, n], ids and shapes [B, n, t], inputs [B * n, t, width].
    scores = torch.zeros(len(active), 1, device=device)
    ids = shapes = torch.full((len(active), 1, 1), START, device=device)
    inputs = decoder.embed_words(ids[..., 0], keys, memory)
    caches = [LayerCache() for _ in decoder.layers] if options.use_cache else None

    for length in range(1, max(limits) + 2):
        hidden = decoder(inputs, shapes.flatten(0, 1)[:, -inputs.shape[1] :], memory, caches)
        hidden = hidden[:, -1].view(*scores.shape, -1)
        probs = _word_probabilities(head(hidden, keys, memory), memory.pointers, size, banned, guards)
        if guards is not None:
            probs[_cells(torch.where(guards.loops(), ids[..., 1:], START))] = 0
        if length == 1:
            probs[..., END] = 0
        ending = scores + probs[..., END].float().clamp(min=1e-30).log()
        probs[..., END] = 0
        best, words = _top(probs, beams)
        scores, choices = (scores[..., None] + best.float().log()).flatten(1).topk(beams)

        # An ending counts if it would have made the beam, or if the sentence is at its limit.
        at_limit = [length > limits[sentence] for sentence in active]
        ends = (ending >= scores[:, -1:]) | torch.tensor(at_limit, device=device)[:, None]
        norm = length**options.length_penalty
        for row, beam in (ends & ending.isfinite()).nonzero().tolist():
            found = ids[row, beam, 1:].tolist(), shapes[row, beam, 1:].tolist()
            finished[active[row]].append(Hypothesis(ending[row, beam].item() / norm, *found))
        going = [
            row
            for row, (sentence, hope) in enumerate(zip(active, (scores[:, 0] / norm).tolist(), strict=True))
            if not at_limit[row] and sum(done.score >= hope for done in finished[sentence]) < options.results
        ]
        if not going:
            break

        parents, words = choices // beams, words.flatten(1).gather(1, choices)
        rows = parents + hidden.shape[1] * torch.arange(len(active), device=device)[:, None]
        if len(going) < len(active):
            active, kept = [active[row] for row in going], torch.tensor(going, device=device)
            scores, parents, words, rows = scores[kept], parents[kept], words[kept], rows[kept]
            memory, guards = memory.select(kept), guards and guards.select(kept)
            for cache in caches or ():
                cache.keep_sentences(kept)
        hidden, ids, shapes = (state.flatten(0, 1)[rows] for state in (hidden, ids, shapes))
        guards = guards and guards.after(parents, ids[..., 1:], words, memory.pointers)
        embedded = decoder.embed_words(words, keys, memory)
        shape = head.shape_logits(hidden, embedded).argmax(-1) if head.shapes else torch.zeros_like(words)
        ids, shapes = torch.cat([ids, words[..., None]], -1), torch.cat([shapes, shape[..., None]], -1)
        embedded = embedded.flatten(0, 1)[:, None]
        inputs = embedded if caches else torch.cat([inputs[rows.flatten()], embedded], dim=1)
        for cache in caches or ():
            cache.keep_hypotheses(rows.flatten())

    return [
        [
            found._replace(ids=[word if word < size else pointers[word - size] for word in found.ids])
            for found in sorted(hypotheses, reverse=True)[: options.results]
        ]
        for hypotheses, pointers in zip(finished, batch_ids.tolist(), strict=True)
    ]


def _word_probabilities(logits: Tensor, pointers: Tensor, size: int, banned: Tensor, guards: Guards | None) -> Tensor:
    """[B, n, V + 2S]: a column for each word, with what its pointers add to it."""
    probs = logits.softmax(-1)
    columns = pointers.clamp(min=START)[:, None].expand(*probs.shape[:2], -1)
    pointing = probs[..., size:].clone()
    probs[..., size:] = 0
    cells = _cells(columns)
    in_source = probs.index_put_(cells, pointing, accumulate=True)[cells] * (columns != START)
    if guards is not None and columns.numel():
        in_source *= guards.pointer_factors()
    return probs.index_fill_(-1, banned, 0).index_put_(cells, in_source)


def _cells(columns: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The index of these columns in each row. `scatter` would copy a whole bfloat16 tensor to float32 and back."""
    sentences, hypotheses = (torch.arange(size, device=columns.device) for size in columns.shape[:2])
    return sentences[:, None, None], hypotheses[:, None], columns


def _top(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """As `topk` on the last dimension, but several times faster: only the k best blocks can hold the k best."""
    width = values.shape[-1]
    whole = width - width % _BLOCK
    if whole < k * _BLOCK:
        return values.topk(k)
    blocks = values[..., :whole].unflatten(-1, (-1, _BLOCK)).amax(-1).topk(k).indices
    inside = (blocks[..., None] * _BLOCK + torch.arange(_BLOCK, device=values.device)).flatten(-2)
    rest = torch.arange(whole, width, device=values.device).expand(*values.shape[:-1], -1)
    columns = torch.cat([inside, rest], dim=-1)
    best, places = values.gather(-1, columns).topk(k)
    return best, columns.gather(-1, places)
