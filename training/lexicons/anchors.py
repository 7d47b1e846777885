"""Anchors: a word's evidence while a lexicon is being built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lexgraft.modeling.lexicon import Evidence, Lexicon, Origin
from lexgraft.modeling.storage import pack_strings
from lexgraft.modeling.words import fold

LISTED = 1.5  # what a word's dictionary entries are worth, in sightings
_SENSES = 8  # kept for a word
_FAINT = 0.04  # a sense this much weaker than the first is dropped


@dataclass
class Anchor:
    """All that speaks for one word's translations."""

    links: dict[str, float] = field(default_factory=dict)  # by folded English word
    sightings: float = 0.0
    origin: Origin = Origin(0)  # noqa: RUF009

    def plus(self, other: Anchor) -> Anchor:
        links = {key: self.links.get(key, 0) + other.links.get(key, 0) for key in self.links | other.links}
        return Anchor(links, self.sightings + other.sightings, self.origin | other.origin)

    def worth(self, sightings: float) -> Anchor:
        links = {key: count * sightings / self.sightings for key, count in self.links.items()}
        return Anchor(links, sightings, self.origin)


def merged(*sets: Mapping[str, Anchor]) -> dict[str, Anchor]:
    anchors = dict(sets[0])
    for key, anchor in (item for more in sets[1:] for item in more.items()):
        anchors[key] = anchors[key].plus(anchor) if key in anchors else anchor
    return anchors


def evidence_of(anchors: Sequence[Anchor], spellings: Mapping[str, str]) -> Evidence:
    """`spellings` are those of the folded English words."""
    glosses: dict[str, int] = {}
    sizes, indices, weights = [], [], []
    for anchor in anchors:
        ranked = sorted(anchor.links.items(), key=lambda link: -link[1])[:_SENSES]
        ranked = [link for link in ranked if link[1] >= _FAINT * ranked[0][1]]
        sizes.append(len(ranked))
        indices += [glosses.setdefault(key, len(glosses)) for key, _ in ranked]
        weights += [count / anchor.sightings for _, count in ranked]
    return Evidence(
        pack_strings([spellings.get(key, key) for key in glosses]),
        np.array(sizes, np.uint8),
        np.array(indices, np.int32),
        np.array(weights, np.float16),
        np.array([min(anchor.sightings, 1000) for anchor in anchors], np.float16),
        np.array([anchor.origin for anchor in anchors], np.uint8),
    )


def anchors_of(lexicon: Lexicon) -> dict[str, Anchor]:
    """The reverse of `evidence_of`."""
    if (evidence := lexicon.evidence) is None:
        return {}
    keys = [fold(gloss) for gloss in evidence.glosses]
    senses = zip(evidence.indices.tolist(), evidence.weights.tolist(), strict=True)
    words = zip(
        lexicon.words.spellings,
        *(each.tolist() for each in (evidence.sizes, evidence.support, evidence.origins)),
        strict=True,
    )
    anchors = {}
    for word, size, support, origin in words:
        if links := {keys[index]: weight * support for _, (index, weight) in zip(range(size), senses, strict=False)}:
            anchors[fold(word)] = Anchor(links, support, Origin(origin))
    return anchors
