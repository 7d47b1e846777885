"""Files that are written whole or not at all, and never over someone's work unasked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def staged_file(out: Path, overwrite: bool) -> Iterator[Path]:
    """A path of the same name, which becomes `out` once it is written."""
    check_file_free(out, overwrite)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".lexgraft-", dir=out.parent) as stage:
        yield Path(stage, out.name)
        Path(stage, out.name).replace(out)


def check_file_free(out: Path, overwrite: bool) -> None:
    if out.exists() and not (overwrite and out.is_file()):
        raise FileExistsError(f"{out} exists already." + " To replace it, use --overwrite." * out.is_file())
