"""Folders that are named by a path or by a Hub id."""

from os import PathLike
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError

HUB_OPTIONS = "subfolder", "revision", "token", "cache_dir", "local_files_only", "force_download"


def find_folder(name: str | PathLike[str], subfolder: str | None = None, **hub_options: Any) -> Path:
    """The local folder, or else the JSON and safetensors files of one revision of that Hub repository."""
    if Path(name).is_dir():
        return Path(name, subfolder or "")
    if not isinstance(name, str) or Path(name).exists():
        raise FileNotFoundError(f"{name} is not a folder.")
    patterns = [f"{subfolder}/*.{ending}" if subfolder else f"*.{ending}" for ending in ("json", "safetensors")]
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, **hub_options), subfolder or "")
    except (HFValidationError, OSError) as error:
        cause = str(error).strip().splitlines()[0]
        raise FileNotFoundError(f"{name} is not a folder, and could not be fetched from the Hub: {cause}") from error
