"""What a pack or a base consists of, in a folder and in a Hub repository."""

from fnmatch import fnmatch
from pathlib import Path

from lexgraft.modeling import pack
from lexgraft.modeling.core import PACKS_FOLDER, PHRASES_FILE, SPACE_FILE

from .cards import CARD

_PACK = *pack.FILES, CARD
_BASE = (
    *("config.json", "generation_config.json", "tokenizer_config.json", SPACE_FILE, PHRASES_FILE, CARD),
    *("model.safetensors", "model-*.safetensors", "model.safetensors.index.json"),
    *(f"{PACKS_FOLDER}/*/{name}" for name in _PACK),
)


def marker_of(folder: Path) -> str:
    """The file by which this folder is a pack, or a base."""
    for marker in (pack.MANIFEST, SPACE_FILE):
        if (folder / marker).is_file():
            return marker
    raise ValueError(f"{folder} is neither a lexgraft pack nor a base: it has no {pack.MANIFEST} or {SPACE_FILE}.")


def belongs(name: str, marker: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in (_PACK if marker == pack.MANIFEST else _BASE))


def own_files(folder: Path) -> list[str]:
    """Whatever else the folder holds, such as its owner's sentences, is never passed on."""
    marker = marker_of(folder)
    names = (path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file())
    return [name for name in names if belongs(name, marker)]


def check_whole(folder: Path) -> list[pack.Manifest]:
    """The manifests of the pack, or of the base's packs."""
    is_pack = marker_of(folder) == pack.MANIFEST
    if not is_pack and not ((folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))):
        raise ValueError(f"The base {folder} is incomplete: its config.json or its weights are missing.")
    return [pack.Manifest.load(each) for each in ([folder] if is_pack else sorted(folder.glob(f"{PACKS_FOLDER}/*/")))]
