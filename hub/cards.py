"""Model cards."""

from collections.abc import Sequence

from huggingface_hub import ModelCard, ModelCardData

CARD = "README.md"

_PACK = """---
{metadata}
---

# lexgraft pack: `{language}`

This pack lets the lexgraft base `{base}` translate from `{language}` into English.

```sh
lexgraft translate --from {language} --pack THIS_FOLDER text.txt
```

## How it did when it was built

{summary}

## Limits

Expect the gist, not a finished translation. The held-out pairs resemble those that the pack learnt from, so other
text will score lower. The pack holds its word list, with translations and counts, and none of its sentences.
"""


def pack_card(language: str, base: str, summary: Sequence[str]) -> ModelCard:
    metadata = ModelCardData(library_name="lexgraft", pipeline_tag="translation", tags=["lexgraft", "lexgraft-pack"])
    points = "\n".join(f"- {line}" for line in summary)
    base = " ".join(base.replace("`", "'").split())  # its author's text, which stays inside its code span
    return ModelCard(_PACK.format(metadata=metadata.to_yaml(), language=language, base=base, summary=points))
