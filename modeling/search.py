"""Beam search over words. With one beam it is greedy."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from .guards import Guards
from .layers import LayerCache
from .network import Decoder, Head, Memory
from .shortlist import Shortlist
from .topk import top
from .vocabulary import END, START, UNKNOWN


@dataclass(frozen=True)
class SearchOptions:
    beams: int = 4
    length_penalty: float = 1.0  # scores are divided by the length to this power
    max_words: int | None = None  # by default twice the source's, and ten more
    results: int = 1
    use_cache: bool = True
    shortlist: bool = True  # or else every output word is scored at every step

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
    shortlist: Shortlist,
    copy_only: Tensor,
    guards: Guards | None,
) -> list[list[Hypothesis]]:
    """
    Each sentence's best hypotheses, best first. Words in `copy_only` are written only if the source has them.
    A sentence leaves the batch when it is done, and its result does not depend on the others.
    """
    device, beams = keys.device, options.beams
    banned = torch.cat([torch.tensor([START, UNKNOWN], device=device), copy_only[copy_only < len(shortlist.common)]])
    limits = (2 * memory.mask.sum(-1).flatten() + 10).clamp(max=options.max_words or 1 << 30).tolist()
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    active = list(range(len(limits)))

    # Of the B active sentences' n hypotheses: scores [B, n], columns and shapes [B, n, t], inputs [B * n, t, width].
    scores = torch.zeros(len(active), 1, device=device)
    ids = shapes = torch.full((len(active), 1, 1), START, device=device)
    inputs = decoder.embed_words(ids[..., 0], keys, memory)
    caches = [LayerCache() for _ in decoder.layers] if options.use_cache else None

    for length in range(1, max(limits) + 2):
        hidden = decoder(inputs, shapes.flatten(0, 1)[:, -inputs.shape[1] :], memory, caches)
        hidden = hidden[:, -1].view(*scores.shape, -1)
        logits = torch.cat(
            [*shortlist.logits(head.project(hidden, memory.lora)), head.pointer_logits(hidden, memory)], dim=-1
        )
        probs = _word_probabilities(logits, shortlist.pointers, banned, guards)
        if guards is not None:
            probs[_cells(torch.where(guards.loops(), ids[..., 1:], START))] = 0
        if length == 1:
            probs[..., END] = 0
        ending = scores + probs[..., END].float().clamp(min=1e-30).log()
        probs[..., END] = 0
        best, words = top(probs, beams)
        scores, choices = (scores[..., None] + best.float().log()).flatten(1).topk(beams)

        # An ending counts if it would have made the beam, or if the sentence is at its limit.
        at_limit = [length > limits[sentence] for sentence in active]
        ends = (ending >= scores[:, -1:]) | torch.tensor(at_limit, device=device)[:, None]
        norm = length**options.length_penalty
        if len((done := (ends & ending.isfinite()).nonzero(as_tuple=True))[0]):
            written = shortlist.ids_of(ids.flatten(1)).view_as(ids)
            found = done[0], ending[done] / norm, written[done][:, 1:], shapes[done][:, 1:]
            for row, *hypothesis in zip(*(tensor.tolist() for tensor in found), strict=True):
                finished[active[row]].append(Hypothesis(*hypothesis))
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
            memory, shortlist, guards = memory.select(kept), shortlist.select(kept), guards and guards.select(kept)
            for cache in caches or ():
                cache.keep_sentences(kept)
        hidden, ids, shapes = (state.flatten(0, 1)[rows] for state in (hidden, ids, shapes))
        guards = guards and guards.after(parents, ids[..., 1:], words, shortlist.pointers)
        embedded = decoder.embed_words(shortlist.ids_of(words), keys, memory)
        shape = head.shape_logits(hidden, embedded, memory).argmax(-1) if head.shapes else torch.zeros_like(words)
        ids, shapes = torch.cat([ids, words[..., None]], -1), torch.cat([shapes, shape[..., None]], -1)
        embedded = embedded.flatten(0, 1)[:, None]
        inputs = embedded if caches else torch.cat([inputs[rows.flatten()], embedded], dim=1)
        for cache in caches or ():
            cache.keep_hypotheses(rows.flatten())

    return [sorted(hypotheses, reverse=True)[: options.results] for hypotheses in finished]


def _word_probabilities(logits: Tensor, pointers: Tensor, banned: Tensor, guards: Guards | None) -> Tensor:
    """From the logits of columns, then pointers: each column's probability, with what its pointers add to it."""
    size = logits.shape[-1] - pointers.shape[1]
    probs = logits.softmax(-1)
    columns = pointers.clamp(min=START)[:, None].expand(*probs.shape[:2], -1)
    probs, pointing = probs[..., :size], probs[..., size:].clone()
    cells = _cells(columns)
    in_source = probs.index_put_(cells, pointing, accumulate=True)[cells] * (columns != START)
    if guards is not None and columns.numel():
        in_source *= guards.pointer_factors()
    return probs.index_fill_(-1, banned, 0).index_put_(cells, in_source)


def _cells(columns: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The index of these columns in each row. `scatter` would copy a whole bfloat16 tensor to float32 and back."""
    sentences, hypotheses = (torch.arange(size, device=columns.device) for size in columns.shape[:2])
    return sentences[:, None, None], hypotheses[:, None], columns
