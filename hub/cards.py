"""Model cards, with metadata that the Hub accepts and can be searched by."""

import re
from collections.abc import Iterable, Sequence

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from lexgraft.modeling.pack import ENGLISH, Base, Manifest

CARD = "README.md"
HERE = "THIS_FOLDER"  # stands for a repository's id until it is pushed
PACK_TAG, BASE_TAG = "lexgraft-pack", "lexgraft-base"
LANGUAGE_TAG, SPACE_TAG, WEIGHTS_TAG = "lexgraft-language:", "lexgraft-space:", "lexgraft-weights:"
_is_repository = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII).fullmatch

_PACK = """---
{metadata}
---

# lexgraft pack: `{language}`

This pack lets the lexgraft base `{base}` translate from `{language}` into English{back}.

```sh
lexgraft translate --from {language}{model} --pack {here} text.txt
```
{summary}
## Limits

Expect the gist, not a finished translation: it can be fluent and wrong. Held-out pairs resemble those that the pack
learnt from, so other text will score lower. The pack holds its word list, with translations and counts, and none of
its sentences.
"""

_BASE = """---
{metadata}
---

# lexgraft base: `{name}`

A translation model that takes new languages from a dictionary, a few sentence pairs and plain text.
It comes with packs for: {languages}.

```sh
lexgraft add-language LANG --model {here} --dictionary words.tsv --pairs pairs.tsv --out packs/LANG
lexgraft translate --from LANG --model {here} --pack packs/LANG text.txt
```

## Limits

It gives the gist, and can be fluent and wrong. One side of a translation is always English.
"""


def fit_tags(base: Base) -> tuple[str, str]:
    return SPACE_TAG + base.space[:16], WEIGHTS_TAG + base.weights[:16]


def pack_card(
    manifest: Manifest, summary: Sequence[str] = (), datasets: Sequence[str] = (), base_id: str | None = None
) -> ModelCard:
    """`base_id` is the base's place on the Hub, if it has one."""
    language, (space, weights) = manifest.language, fit_tags(manifest.base)
    tags = [PACK_TAG, LANGUAGE_TAG + language, space, *[weights] * bool(manifest.adapters)]
    metadata = _metadata([language], tags)
    if _is_repository(base := base_id or manifest.base.name):
        metadata.base_model, metadata["base_model_relation"] = base, "adapter"
    metadata.datasets = list(datasets) or None
    if check := manifest.report.get("check"):
        metadata.model_name = f"lexgraft-{language}"
        metadata.eval_results = [
            EvalResult(
                "translation",
                "held-out-pairs",
                f"{int(check['pairs'])} held-out pairs",
                kind,
                round(value, 1),
                metric_name=name,
            )
            for (kind, name), value in zip([("bleu", "BLEU"), ("chrf", "chrF++")], check["adapted"], strict=True)
        ]
    points = "".join(f"- {line}\n" for line in summary)
    return ModelCard(
        _PACK.format(
            metadata=metadata.to_yaml(),
            language=language,
            base=_as_code(manifest.base.name),
            back=", and back" * manifest.writes,
            model=f" --model {base_id}" if base_id and _is_repository(base_id) else "",
            here=HERE,
            summary=points and f"\n## How it did when it was built\n\n{points}",
        )
    )


def base_card(base: Base, languages: Sequence[str]) -> ModelCard:
    metadata = _metadata(languages, [BASE_TAG, *fit_tags(base)]).to_yaml()
    listed = ", ".join(f"`{code}`" for code in languages) or "no language"
    return ModelCard(_BASE.format(metadata=metadata, name=_as_code(base.name), languages=listed, here=HERE))


def _metadata(languages: Iterable[str], tags: list[str]) -> ModelCardData:
    # The Hub takes ISO 639 codes alone, so pt-BR is listed under pt.
    codes = [re.split("[-_]", code)[0].lower() for code in (*languages, ENGLISH)]
    valid = list(dict.fromkeys(code for code in codes if re.fullmatch("[a-z]{2,3}", code)))
    return ModelCardData(language=valid, library_name="lexgraft", pipeline_tag="translation", tags=["lexgraft", *tags])


def _as_code(text: str) -> str:
    """Its author's text, made to stay inside a code span."""
    return " ".join(str(text).replace("`", "'").split())
