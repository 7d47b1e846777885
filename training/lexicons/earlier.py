"""What an earlier pack knew of its words, for a new one to start from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from lexgraft.modeling.lexicon import Lexicon, Origin
from lexgraft.modeling.morphology import is_affix
from lexgraft.modeling.storage import WordList
from lexgraft.modeling.words import divide, fold, split

from .anchors import LISTED, Anchor, anchors_of


@dataclass
class Earlier:
    sure: dict[str, Anchor] = field(default_factory=dict)
    guesses: dict[str, Anchor] = field(default_factory=dict)  # any new evidence replaces these
    counts: Counter[str] = field(default_factory=Counter)
    glosses: Sequence[str] = ()  # as they are spelt
    replaced: dict[str, Anchor] = field(default_factory=dict)  # what is taken out of `sure`: see `of`
    pairs: int = 0  # the new ones
    habits: WordList | None = None

    @classmethod
    def of(cls, lexicon: Lexicon, pairs: Sequence[tuple[str, str]] = ()) -> Self:
        """
        The new `pairs` may be the old ones, so their sightings take the place of as many earlier ones. Otherwise
        they would count twice, and those that are held out would be known.
        """
        anchors = anchors_of(lexicon)
        again = Counter(fold(word.text) for source, _ in pairs for word in divide(split(source), anchors.__contains__))
        counts = Counter(dict(zip(map(fold, lexicon.words.spellings), map(int, lexicon.words.counts), strict=True)))
        glosses = lexicon.evidence.glosses if lexicon.evidence else ()
        earlier = cls(counts=counts, glosses=glosses, pairs=len(pairs), habits=lexicon.habits)
        for key, anchor in anchors.items():
            if anchor.origin == Origin.GUESS:
                earlier.guesses[key] = anchor
                continue
            listed = min(LISTED, anchor.sightings) * (Origin.DICTIONARY in anchor.origin)
            left = max(0 if pairs and is_affix(key) else anchor.sightings - again[key], listed)
            for part, sightings in ((earlier.sure, left), (earlier.replaced, anchor.sightings - left)):
                if sightings > 0:
                    part[key] = anchor.worth(sightings)
        return earlier

    def restored(self, anchors: dict[str, Anchor]) -> dict[str, Anchor]:
        """The replaced senses count again once no pair is held out, though not their sightings."""
        for key, old in self.replaced.items():
            new = anchors.get(key, Anchor())
            anchors[key] = new.plus(old).worth(max(new.sightings, old.sightings))
        return anchors
