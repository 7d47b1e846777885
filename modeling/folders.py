"""Folders that are named by a path or by a Hub id."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import huggingface_hub  # which loads its parts when they are used

HUB_OPTIONS = "subfolder", "revision", "token", "cache_dir", "local_files_only", "force_download"
_ADDRESS = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(?:/(?P<subfolder>[^@]+))?(?:@(?P<revision>.+))?")
_UNSEEN = "It does not exist, or is private. For a private one, log in with `hf auth login`"
_STATUSES = {401: _UNSEEN, 403: "Your token has no right to do this", 404: _UNSEEN, 429: "Too many requests; try later"}


def is_hub_id(name: str | PathLike[str]) -> bool:
    """Whether this is owner/name with no file's ending, where there is no local folder `owner`."""
    is_shaped = isinstance(name, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+(?<!\.)", name)
    return bool(is_shaped) and not re.fullmatch(r"\.[a-z]+\d?", Path(name).suffix) and not Path(name).parent.exists()


def parse_address(name: str) -> tuple[str, str | None, str | None]:
    """The parts of owner/name[/subfolder][@revision]."""
    match = _ADDRESS.fullmatch(name.removesuffix("/"))
    return (match["repository"], match["subfolder"], match["revision"]) if match else (name, None, None)


def find_folder(name: str | PathLike[str], subfolder: str | None = None, **hub_options: Any) -> Path:
    """The local folder, or else the cards, JSON and safetensors of one revision of that Hub repository."""
    if Path(name).is_dir():
        return Path(name, subfolder or "")
    if not isinstance(name, str) or Path(name).exists() or not _ADDRESS.fullmatch(name):
        raise FileNotFoundError(f"{name} is not a folder.")
    repository, inner, revision = parse_address(name)
    prefix = "".join(f"{part.strip('/')}/" for part in (inner, subfolder) if part)
    patterns = [prefix + pattern for pattern in ("*.json", "*.safetensors", "README.md")]
    with hub_errors(name, "is not a folder, and could not be fetched from the Hub"):
        options: dict[str, Any] = hub_options | {"revision": hub_options.get("revision") or revision}
        return Path(huggingface_hub.snapshot_download(repository, allow_patterns=patterns, **options), prefix)


@contextmanager
def hub_errors(name: str, failure: str = "is not a file, and could not be fetched from the Hub") -> Iterator[None]:
    """Any failure of the client, whose kinds change with its HTTP library, as one OSError that gives the cause."""
    try:
        yield
    except Exception as error:
        raise OSError(f"{name} {failure}. {_cause(error)}.") from error


def _cause(error: BaseException) -> str:
    chain = [error]
    while (inner := chain[-1].__cause__) is not None:
        chain.append(inner)
    for link in chain:
        if status := getattr(getattr(link, "response", None), "status_code", None):
            if type(link).__name__ == "RevisionNotFoundError":
                return "It has no such revision (404)"
            told = getattr(link, "server_message", None) or "The Hub refused"
            return f"{'The Hub is unavailable; try later' if status >= 500 else _STATUSES.get(status, told)} ({status})"
    if any(type(link).__name__ in ("RemoteProtocolError", "ReadError", "ReadTimeout") for link in chain):
        return "The transfer was interrupted; run the command again"
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
