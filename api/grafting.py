"""`add_language`: from a user's files to a pack in a folder."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from lexgraft import STARTER
from lexgraft.evaluation.report import Report
from lexgraft.hub.cards import CARD, pack_card
from lexgraft.modeling.core import Core
from lexgraft.modeling.folders import find_folder, parse_address
from lexgraft.modeling.loading import Folder, load_model
from lexgraft.modeling.pack import ENGLISH, Manifest, Pack, check_new_language
from lexgraft.training.data.files import File
from lexgraft.training.data.kit import TEXT_USED, read_kit, read_text
from lexgraft.training.data.tables import Input
from lexgraft.training.iterative import BackTranslation
from lexgraft.training.lexicons.mapped import VectorSettings
from lexgraft.training.packs import AdapterKind, PackSettings, build_pack

from .staged_folders import staged_folder

logger = logging.getLogger(__name__)
_TEXT_FOR_VECTORS = 5_000_000_000  # characters of each file


def add_language(
    language: str,
    dictionary: File | Sequence[Input] = (),
    pairs: File | Sequence[Input] = (),
    text: File | Sequence[File] = (),
    *,
    out: File,
    model: Folder | Core = STARTER,
    method: Literal["anchored", "rcsls"] | None = None,
    vectors: File | VectorSettings | None = None,
    adapter: AdapterKind = "checked",
    english: File | Sequence[File] = (),
    rounds: int = 1,
    update: Folder | None = None,
    overwrite: bool = False,
    on_stage: Callable[[str], object] = logger.info,
) -> Report:
    """
    Build a pack in the folder `out`. It is written whole or not at all. `update` is a pack to start from, which may
    be for another base. The method is rcsls if there are `vectors`, and otherwise anchored. With `english` text the
    pack also learns to write its language, in `rounds` of back-translation.
    """
    check_new_language(language)
    if not dictionary and not pairs and update is None:
        raise ValueError("Give a dictionary, sentence pairs or both: plain text alone ties no word to English.")
    settings = PackSettings(_vector_settings(method, vectors), adapter)
    with staged_folder(Path(out), overwrite) as folder:
        base = load_model(model)
        earlier = None if update is None else _earlier(update, language, base)
        on_stage("Reading the files")
        text_used = _TEXT_FOR_VECTORS if settings.vectors and not settings.vectors.published else TEXT_USED
        kit = read_kit(
            base.english, _listed(dictionary), _listed(pairs), _listed(text), language=language, text_used=text_used
        )
        english_text = [line for path in _listed(english) for line in read_text(path, ENGLISH)]
        teaching = BackTranslation(base, language, kit, english_text, rounds) if english else None
        pack, report = build_pack(base, language, kit, settings, earlier, on_stage)
        if teaching:
            pack, report.rounds = teaching.teach(pack, on_stage), rounds
        save_pack(pack, base, folder, report.summary(), kit.datasets, model)
    return report


def save_pack(
    pack: Pack,
    base: Core,
    folder: Path,
    summary: Sequence[str],
    datasets: Sequence[str],
    model: object,
) -> None:
    """With its card, which names `model` if that is a Hub id."""
    pack.save(folder, base.identity())
    base_id = parse_address(model)[0] if isinstance(model, str) and not Path(model).exists() else None
    pack_card(Manifest.load(folder), summary, datasets, base_id).save(folder / CARD)


def _vector_settings(method: str | None, vectors: File | VectorSettings | None) -> VectorSettings | None:
    if method not in (None, "anchored", "rcsls"):
        raise ValueError(f"The method is anchored or rcsls, not {method}.")
    if vectors is None:
        return VectorSettings() if method == "rcsls" else None
    if method == "anchored":
        raise ValueError("Word vectors and their options belong to the rcsls method, not to anchored.")
    return vectors if isinstance(vectors, VectorSettings) else VectorSettings(published=str(vectors))


def _earlier(update: Folder, language: str, base: Core) -> Pack:
    """The pack to start from, without the parts that do not fit this base."""
    folder = find_folder(update)
    pack, misfit = Pack.load(folder, None, base.english), Manifest.load(folder).misfit(base.identity())
    if pack.language != language:
        raise ValueError(f"{update} is a pack for {pack.language}, not for {language}.")
    if not misfit:
        return pack
    if pack.adapters or pack.output:
        needs = "To write the language it needs --english again" if pack.output else "A new one needs the pairs again"
        logger.warning("%s was built for another base, so its adapters are left out. %s.", update, needs)
    return replace(pack, adapters={}, output=None)


def _listed(files: Any) -> Sequence[Any]:
    return [files] if isinstance(files, str | PathLike) else files
