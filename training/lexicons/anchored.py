"""The anchored method: a word sits at the weighted mean of its English translations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from lexgraft.modeling.endings import FORMS
from lexgraft.modeling.lexicon import Evidence, Lexicon, Origin
from lexgraft.modeling.morphology import Morphology, is_affix
from lexgraft.modeling.ngrams import NgramRows
from lexgraft.modeling.storage import WordList
from lexgraft.modeling.words import Word, divide, fold, has_letters, is_private, romanise, split

from .alignment import align
from .anchors import LISTED, Anchor, evidence_of, merged
from .balancing import balanced
from .earlier import Earlier
from .glosses import senses, spell_out
from .inflection import inflections
from .spelling import usual_spellings, with_ngram_rows
from .usage import habits_of, leaning

Pairs = Sequence[tuple[str, str]]

_COMMON_SENSE = 0.3  # the exponent by which frequent English words are likelier senses
_SELF = 0.3  # MUSE pairs many words with themselves, rightly or not
_UNRELATED = 0.003  # the prior of a link with nothing to say for it
_LONGEST_PAIR = 100  # words; longer pairs align badly, at a cost that grows with the square
_ANALYSED = 8000  # words from which affixes are learnt
_MEANINGFUL = 0.1  # the share of its sightings in which an affix must have one translation
_MARKED, _MARKING = 2.5, 0.15  # how often, and in what share of its sightings, a word must stand for -s or -ed
_COUNTED = 20_000  # words without a meaning whose frequency is kept


class Anchoring:
    """Builds lexicons from one dictionary and text, and whichever pairs each call brings."""

    def __init__(
        self, english: Lexicon, dictionary: Pairs, text: Iterable[str] = (), earlier: Earlier | None = None
    ) -> None:
        self.english, self._earlier = english, earlier or Earlier()
        self._knows_english = cache(english.knows)
        self._spellings = Counter(self._earlier.glosses)
        self._phrases: list[tuple[str, str]] = []  # entries of several words, which are aligned like pairs
        self.anchors = merged(self._earlier.sure, self._from_dictionary(dictionary))
        self._text = Counter(chain.from_iterable(map(split, text)))
        self._affixes: Counter[str] = Counter()
        self._dictionary = self._lexicon(self.anchors, self._text) if self.anchors else None
        self._morphology = self._dictionary.morphology if self._dictionary else Morphology({}, {})
        if self._text or not self._earlier.counts:
            unlisted = (key for word, _ in self._text.most_common() if (key := fold(word.text)) not in self.anchors)
            self._affixes = self._morphology.learn_affixes(islice(chain(unlisted, self.anchors), _ANALYSED))

    def build(
        self,
        pairs: Pairs = (),
        guesses: dict[str, Anchor] | None = None,
        ngrams: NgramRows | None = None,
        translated: Pairs = (),
    ) -> Lexicon:
        """
        `ngrams` are the rows of an earlier lexicon, which spare fitting new ones.
        `translated` is some of the text, with a model's translations.
        """
        seen = self._text + Counter(word for source, _ in pairs for word in split(source))
        anchors = self._anchors(pairs, guesses or {})
        anchors = self._earlier.restored(anchors) if len(pairs) == self._earlier.pairs else anchors
        lexicon = self._lexicon(leaning(self._earlier.guesses | anchors, self._from_pairs(translated)), seen)
        lexicon = balanced(lexicon) if self._text else lexicon
        lexicon = replace(lexicon, ngrams=ngrams) if ngrams else with_ngram_rows(lexicon)
        habits = habits_of((english for _, english in translated), self._knows_english)
        return replace(lexicon, habits=habits or self._earlier.habits)

    def translations(self, keys: list[str], pairs: Pairs = ()) -> Evidence:
        """What the dictionary says of these folded words or, if it has no single words, what the pairs say."""
        return self._evidence(self.anchors or self._anchors(pairs, {}), keys)

    def _anchors(self, pairs: Pairs, guesses: dict[str, Anchor]) -> dict[str, Anchor]:
        if not (anchors := merged(self.anchors, self._from_pairs([*pairs, *self._phrases]), guesses)):
            raise ValueError("No word could be tied to an English one. Give more dictionary entries or pairs.")
        return anchors

    def _lexicon(self, anchors: dict[str, Anchor], seen: Counter[Word]) -> Lexicon:
        counts = self._affixes.copy()
        for word, count in seen.items():
            for piece in divide([word], anchors.__contains__):
                counts[fold(piece.text)] += count
        counts |= self._earlier.counts  # the larger, so that the same text can be given again
        counted = [
            key for key, count in counts.most_common() if count > 1 and key not in anchors and not is_private(key)
        ][:_COUNTED]
        keys = [*anchors, *counted]
        words, order = WordList.build(keys, [counts[key] for key in keys])
        return Lexicon(words, evidence=self._evidence(anchors, [keys[index] for index in order]), english=self.english)

    def _evidence(self, anchors: dict[str, Anchor], keys: list[str]) -> Evidence:
        return evidence_of([anchors.get(key) or Anchor() for key in keys], usual_spellings(self._spellings))

    def _english_words(self, text: str) -> list[str]:
        words = [word.text for word in divide(split(spell_out(text)), self._knows_english)]
        self._spellings.update(words)
        return [fold(word) for word in words]

    def _from_dictionary(self, dictionary: Pairs) -> dict[str, Anchor]:
        glosses: dict[str, list[list[str]]] = defaultdict(list)
        for headword, sense in senses(dictionary):
            keys = [fold(word.text) for word in split(headword) if has_letters(word.text)]
            # A sheet has a quote before an ending, which would otherwise be a formula.
            if FORMS.keys() >= set(endings := fold(sense).lstrip("'").split("/")):
                if len(keys) == 1:
                    glosses[keys[0]] += [[ending] for ending in endings]
            elif len(keys) > 1:
                self._phrases.append((headword, sense))
            elif keys and (gloss := [key for key in self._english_words(sense) if has_letters(key)]):
                glosses[keys[0]].append(gloss)
        used = list({key for entry in glosses.values() for gloss in entry for key in gloss})
        places = self.english.words.find(used)
        counts = np.where(places >= 0, self.english.words.counts[places], self.english.words.counts.min() / 2)
        pull = dict(zip(used, (counts**_COMMON_SENSE).tolist(), strict=True))
        pull |= dict.fromkeys(FORMS, float(self.english.words.counts.max()) ** _COMMON_SENSE)

        anchors = {}
        for key, entry in glosses.items():
            links: dict[str, float] = defaultdict(float)
            total = 0.0
            for gloss in entry:
                # A long gloss is a definition: it counts for less, and its rarest word carries it.
                head = min(pull[word] for word in gloss)
                weight = head / len(gloss) * (_SELF if gloss == [key] else 1)
                total += weight
                for word in gloss:
                    links[word] += weight * (head / pull[word]) ** 0.5 * min(1, 2 / len(gloss))
            scaled = {word: LISTED * weight / total for word, weight in links.items()}
            anchors[key] = Anchor(scaled, LISTED, Origin.DICTIONARY)
        return anchors

    def _from_pairs(self, pairs: Pairs) -> dict[str, Anchor]:
        if not pairs:
            return {}
        repeats = Counter(fold(word.text) for source, _ in pairs for word in split(source))
        # Affixes are aligned like words, so ali- can come to mean "he".
        affixes = {key: [part for part in self._morphology.parts(key) if part in self._affixes] for key in repeats}
        endings = inflections(self.english)
        source_ids: dict[str, int] = {}
        target_ids: dict[str, int] = {}
        sources, targets = [], []
        for source, target in pairs:
            words = divide(split(source), lambda key: key in self.anchors or repeats[key] > 2)
            words = [word for word in words if not is_private(word.text)]
            english = [key for key in self._english_words(target) if not is_private(key)]
            if words and english and max(len(words), len(english)) <= _LONGEST_PAIR:
                keys = [key for word in words for key in (fold(word.text), *affixes.get(fold(word.text), ()))]
                english = [part for key in english for part in (key, *endings.get(key, ())[1:])]
                sources.append([source_ids.setdefault(key, len(source_ids)) for key in keys])
                targets.append([target_ids.setdefault(key, len(target_ids)) for key in english])
        if not sources:
            return {}
        keys, glosses = list(source_ids), list(target_ids)
        links = align(sources, targets, (len(keys), len(glosses)), lambda *ids: self._prior(keys, glosses, *ids))

        anchors = {}
        for key, row, sightings in zip(keys, links.tolil().rows, np.bincount(np.concatenate(sources)), strict=True):
            start = links.indptr[source_ids[key]]
            found = {glosses[column]: float(count) for column, count in zip(row, links.data[start:], strict=False)}
            found = {gloss: count for gloss, count in found.items() if has_letters(gloss) or gloss.isdigit()}
            marks = max(_MARKED, _MARKING * sightings)
            found = {gloss: count for gloss, count in found.items() if not is_affix(gloss) or count > marks}
            least = max(1.5, _MEANINGFUL * sightings) if is_affix(key) else 0
            if has_letters(key) and max(found.values(), default=0) > least:
                anchors[key] = Anchor(found, float(sightings), Origin.PAIRS)
        return anchors

    def _prior(self, keys: list[str], glosses: list[str], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """How likely each word is to mean each gloss, going by the dictionary and by their spelling."""
        latin = np.array([romanise(key) for key in keys], dtype=object)
        alike = cpdist(latin[rows], np.array(glosses, dtype=object)[columns], scorer=Indel.normalized_similarity)
        belief = np.where(alike > 0.6, alike**4, 0)
        if self._dictionary is not None:
            reading = self._dictionary.read(keys)
            # Undoing the normalisation of a mean gives each of its senses a cosine nearer 1.
            meanings = reading.vectors * (reading.closeness / np.sqrt(reading.agreement.clip(min=0.3)))[:, None]
            english = self.english.meanings(glosses)
            for start in range(0, len(rows), 1 << 14):
                cells = slice(start, start + (1 << 14))
                cosines = np.einsum("ij,ij->i", meanings[rows[cells]], english[columns[cells]])
                belief[cells] = np.maximum(belief[cells], cosines.clip(0, 1) ** 3)
        return _UNRELATED + belief / 2 * ~np.array([is_affix(key) for key in keys])[rows]
