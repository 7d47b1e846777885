"""`add_language`: from a user's files to a pack in a folder."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from lexgraft import STARTER
from lexgraft.evaluation.report import Report
from lexgraft.hub.cards import CARD, pack_card
from lexgraft.modeling import LexgraftForTranslation
from lexgraft.modeling.pack import FILES, MANIFEST, check_new_language
from lexgraft.training.data.files import File
from lexgraft.training.data.kit import read_kit
from lexgraft.training.packs import build_pack

from .translator import Folder, load_model

Files = File | Sequence[File]


def add_language(
    language: str,
    dictionary: Files = (),
    pairs: Files = (),
    text: Files = (),
    *,
    out: File,
    model: Folder | LexgraftForTranslation = STARTER,
    overwrite: bool = False,
) -> Report:
    """Build a pack in the folder `out`. It is written whole or not at all."""
    check_new_language(language)
    with _staged(Path(out).resolve(), overwrite) as folder:
        base = load_model(model)
        lists = [[files] if isinstance(files, str | PathLike) else files for files in (dictionary, pairs, text)]
        pack, report = build_pack(base, language, read_kit(base.english, *lists))
        pack.save(folder, base.identity())
        pack_card(language, base.config.base_name, report.summary()).save(folder / CARD)
    return report


@contextmanager
def _staged(out: Path, overwrite: bool) -> Iterator[Path]:
    """A folder that takes the place of `out` once it is complete. A bad `out` is refused before any work."""
    _check_free(out, overwrite)
    nearest = next(parent for parent in out.parents if parent.exists())
    with TemporaryDirectory(prefix=".lexgraft-", dir=out if _is_empty(out) else nearest) as stage:
        new = Path(stage, "new")
        yield new
        if new.is_relative_to(out):  # an empty folder is kept: it may be a mount, or someone's working directory
            for entry in sorted(new.iterdir(), key=lambda entry: entry.name == MANIFEST):
                shutil.move(entry, out)
            return
        _check_free(out, overwrite)
        out.parent.mkdir(parents=True, exist_ok=True)
        old = out.rename(Path(stage, "old")) if out.exists() else None
        try:
            new.rename(out)
        finally:
            if old and not out.exists():
                old.rename(out)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and not any(folder.iterdir())


def _check_free(out: Path, overwrite: bool) -> None:
    if not out.exists() or _is_empty(out):
        return
    if not (out / MANIFEST).is_file():
        raise FileExistsError(f"{out} exists and is not a pack. Choose a new or empty folder.")
    if not overwrite:
        raise FileExistsError(f"{out} holds a pack already. To replace it, use --overwrite.")
    if others := sorted({entry.name for entry in out.iterdir()} - {*FILES, CARD}):
        raise FileExistsError(f"{out} also holds {others[0]}, which would be lost. Move it, or choose another folder.")
