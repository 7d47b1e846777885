"""Packs and bases that are written whole or not at all, and never over someone's work unasked."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lexgraft.hub.repositories import belongs
from lexgraft.modeling.pack import MANIFEST


@contextmanager
def staged_folder(out: Path, overwrite: bool, marker: str = MANIFEST) -> Iterator[Path]:
    """A folder that takes the place of `out` once it is complete. A bad `out` is refused before any work."""
    out = out.resolve()
    _check_free(out, overwrite, marker)
    nearest = next(parent for parent in out.parents if parent.exists())
    with TemporaryDirectory(prefix=".lexgraft-", dir=out if _is_empty(out) else nearest) as stage:
        new = Path(stage, "new")
        yield new
        if new.is_relative_to(out):  # an empty folder is kept: it may be a mount, or someone's working directory
            for entry in sorted(new.iterdir(), key=lambda entry: entry.name == marker):
                shutil.move(entry, out)
            return
        _check_free(out, overwrite, marker)
        out.parent.mkdir(parents=True, exist_ok=True)
        old = out.rename(Path(stage, "old")) if out.exists() else None
        try:
            new.rename(out)
        finally:
            if old and not out.exists():
                old.rename(out)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and not any(folder.iterdir())


def _check_free(out: Path, overwrite: bool, marker: str) -> None:
    if not out.exists() or _is_empty(out):
        return
    kind = "pack" if marker == MANIFEST else "base"
    if not (out / marker).is_file():
        raise FileExistsError(f"{out} exists and is not a {kind}. Choose a new or empty folder.")
    if not overwrite:
        raise FileExistsError(f"{out} holds a {kind} already. To replace it, use --overwrite.")
    names = (
        path.relative_to(out).as_posix() for path in sorted(out.rglob("*")) if not path.is_dir() or path.is_symlink()
    )
    if other := next((name for name in names if not belongs(name, marker)), None):
        raise FileExistsError(f"{out} also holds {other}, which would be lost. Move it, or choose another folder.")
