"""Sentence templates, discovered from a sample: fixed words in a fixed order, with short slots between them."""

import math
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np
from rapidfuzz.distance import Indel, LCSseq
from rapidfuzz.process import cdist

_tokens = re.compile(r"[^\s.,;:!?()\[\]\"“”«»।،]+|\S").findall
_LONGEST = 100  # tokens
_SLOT = "\0"
_RAREST, _FEWEST = 0.002, 15  # the share of a sample's lines, and their number, that a template must have
_PROBES, _COMPARED = 800, 4000  # lines that look for their like, and among how many, in a round
_ALIKE = 4  # other lines that a pattern must be common to
_ROUNDS = 4
_FIXED = 0.27  # the least share of its lines' tokens that a template accounts for
_SURPRISE = 8.0  # how much more often its words must come together than by chance

Pattern = tuple[str, ...]  # tokens and slots


class Template:
    def __init__(self, pattern: Pattern) -> None:
        self.pattern, self.fixed = pattern, [token for token in pattern if token != _SLOT]
        self.needs = frozenset(self.fixed)
        self.slot = min(3 + len(self.fixed) // 2, 12)  # tokens. The more is fixed, the less is left to chance
        self.longest = len(self.fixed) + self.slot * pattern.count(_SLOT)

    def matches(self, tokens: Sequence[str]) -> bool:
        if len(tokens) > self.longest or not self.needs.issubset(tokens):
            return False
        places: dict[str, int] = defaultdict(int)
        for place, token in enumerate(tokens):
            places[token] |= 1 << place
        reached = 1  # a bit for each place where the next token may stand
        for token in self.pattern:
            if token == _SLOT:
                for _ in range(self.slot):
                    reached |= reached << 1
            elif not (reached := (reached & places[token]) << 1):
                return False
        return bool(reached >> len(tokens) & 1)

    def __str__(self) -> str:
        return " ".join(self.pattern).replace(_SLOT, "{}")


class Templates:
    def __init__(self, sample: Sequence[str]) -> None:
        """`sample` has distinct lines."""
        self.found: list[Template] = []
        self._by_token: dict[str, list[Template]] = defaultdict(list)  # each under its rarest token
        random, lines = Random(0), [tokens for tokens in map(_tokens, sample) if 2 < len(tokens) <= _LONGEST]
        index, least = _Index(lines), max(_RAREST * len(sample), _FEWEST)
        # Large templates hide small ones, so each round looks at what the last one left.
        for _ in range(_ROUNDS):
            left = [tokens for place, tokens in enumerate(lines) if place not in index.taken]
            if len(left) < least or not (chosen := index.choose(_candidates(left, random), least)):
                break
            self.found += chosen
        index.taken.clear()  # a later round may have found the wider form of an earlier template
        self.found = index.choose([template.pattern for template in self.found], least)
        for template in self.found:
            self._by_token[min(template.fixed, key=index.count)].append(template)
        self._keys = frozenset(self._by_token)

    def match(self, line: str) -> Template | None:
        tokens = _tokens(line) if self.found and len(line) < 20 * _LONGEST else []
        for key in sorted(self._keys.intersection(tokens)):
            for template in self._by_token[key]:
                if template.matches(tokens):
                    return template
        return None


class _Index:
    def __init__(self, lines: list[list[str]]) -> None:
        self.lines, self.taken, self.having = lines, set[int](), defaultdict[str, set[int]](set)
        self.lengths = [len(tokens) for tokens in lines]
        self.sorted_lengths = sorted(self.lengths)
        for place, tokens in enumerate(lines):
            for token in tokens:
                self.having[token].add(place)

    def count(self, token: str) -> int:
        return len(self.having[token])

    def choose(self, patterns: Iterable[Pattern], least: float) -> list[Template]:
        """The true templates among them, widest first, while each accounts for lines that no other does."""
        hopes = [(template, self._with_its_words(template)) for template in map(Template, patterns)]
        chosen = []
        for template, places in sorted(hopes, key=lambda hope: (-len(hope[1]), -len(hope[0].fixed))):
            if (
                len(new := places - self.taken) >= least / 5
                and len(places) >= least
                and self._is_true(template, new, len(places))
            ):
                new = {place for place in new if template.matches(self.lines[place])}
                support = len(new) + sum(template.matches(self.lines[place]) for place in places & self.taken)
                if len(new) >= least / 5 and support >= least and self._is_true(template, new, support):
                    chosen.append(template)
                    self.taken |= new
        return chosen

    def _with_its_words(self, template: Template) -> set[int]:
        places = set.intersection(*sorted((self.having[token] for token in template.needs), key=len))
        return {place for place in places if self.lengths[place] <= template.longest}

    def _is_true(self, template: Template, new: set[int], support: int) -> bool:
        """Any language has many short sentences like "The {} is {} ."; a template's words are seldom apart."""
        lengths, others = sorted(self.lengths[place] for place in new), len(self.lines) - support + 1
        chance = math.prod((self.count(word) - support + 1) / others for word in _words(template.needs))
        as_short = (bisect(self.sorted_lengths, lengths[9 * len(lengths) // 10]) - support + 1) / others
        is_surprising = len(new) > _SURPRISE * others * chance * max(as_short, 0.05)
        return is_surprising and len(template.fixed) * len(lengths) >= _FIXED * sum(lengths)


def _candidates(lines: list[list[str]], random: Random) -> Iterable[Pattern]:
    """What a line has in common with those most like it: with the nearest few, and then with ever more."""
    compared = random.sample(lines, min(len(lines), _COMPARED))
    # A byte for each frequent token makes comparison fastest. Rare ones differ between the two sides.
    counts = Counter(token for tokens in compared for token in set(tokens))
    codes = {token: 2 + rank % 254 for rank, (token, count) in enumerate(counts.most_common()) if count > _ALIKE}
    probes = [bytes(codes.get(token, 0) for token in tokens) for tokens in compared[:_PROBES]]
    texts = [bytes(codes.get(token, 1) for token in tokens) for tokens in compared]
    likeness = cdist(probes, texts, scorer=Indel.normalized_similarity, score_cutoff=_FIXED)
    found: dict[Pattern, None] = {}
    for probe, row in zip(compared, likeness, strict=False):
        alike = np.flatnonzero(row)
        nearest, pattern = alike[np.argsort(-row[alike], kind="stable")].tolist(), tuple(probe)
        for rank, other in enumerate(nearest[:8] + nearest[8 :: len(nearest) // 16 + 1]):
            pattern = _common(pattern, compared[other])
            if len(_words(set(pattern))) < 2 or len(pattern) - pattern.count(_SLOT) < 0.8 * _FIXED * len(probe):
                break
            if rank >= _ALIKE and not _is_grammar(pattern):
                found[pattern] = None
    return found


def _is_grammar(pattern: Pattern) -> bool:
    """Two words with only a slot between them, like "ne {} pas", come together by the rules of their language."""
    places = [place for place, token in enumerate(pattern) if token[0].isalnum()]
    return len(places) == 2 and pattern[places[0] + 1 : places[1]] == (_SLOT,)


def _words(tokens: Iterable[str]) -> list[str]:
    return [token for token in tokens if token[0].isalnum()]


def _common(first: Sequence[str], second: Sequence[str]) -> Pattern:
    pattern: list[str] = []
    for step in LCSseq.opcodes(first, second):
        for token in first[step.src_start : step.src_end] if step.tag == "equal" else [_SLOT]:
            if token != _SLOT or pattern[-1:] != [_SLOT]:
                pattern.append(token)
    return tuple(pattern)
