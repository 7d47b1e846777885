"""Finding the packs that exist for a base."""

from typing import NamedTuple

from huggingface_hub import HfApi

from lexgraft.modeling.folders import hub_errors
from lexgraft.modeling.pack import Base

from .cards import LANGUAGE_TAG, PACK_TAG, WEIGHTS_TAG, fit_tags


class Found(NamedTuple):
    language: str
    repo_id: str
    license: str


def find_packs(base: Base, language: str | None = None, token: str | bool | None = None) -> list[Found]:
    """The repositories whose tags say that they load on `base`."""
    space, weights = fit_tags(base)
    wanted = [PACK_TAG, space, *[f"{LANGUAGE_TAG}{language}"] * bool(language)]
    with hub_errors("Packs", "could not be listed"):
        tagged = [(model.id, model.tags or []) for model in HfApi(token=token).list_models(filter=wanted)]
    fitting = [(name, tags) for name, tags in tagged if weights in tags or not _value(tags, WEIGHTS_TAG)]
    return sorted(Found(_value(tags, LANGUAGE_TAG), name, _value(tags, "license:")) for name, tags in fitting)


def _value(tags: list[str], prefix: str) -> str:
    return next((tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)), "")
