"""Getting packs and bases from the Hub."""

import shutil
from pathlib import Path
from typing import Any

from lexgraft import STARTER
from lexgraft.hub import finding
from lexgraft.hub.repositories import check_whole, marker_of, own_files
from lexgraft.modeling.core import Core
from lexgraft.modeling.folders import find_folder
from lexgraft.modeling.loading import Folder, load_model

from .staged_folders import staged_folder


def pull(repo_id: str, out: Folder | None = None, *, overwrite: bool = False, **hub_options: Any) -> Path:
    """Fetch and check one revision of a pack or base. Returns its folder: `out`, or else one in the Hub's cache."""
    folder = find_folder(repo_id, **hub_options)
    check_whole(folder)
    if out is None:
        return folder
    with staged_folder(Path(out), overwrite, marker_of(folder)) as new:
        for name in own_files(folder):
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, new / name)
    return Path(out)


def find_packs(model: Folder | Core = STARTER, language: str | None = None) -> list[finding.Found]:
    """The packs on the Hub that load on this base."""
    return finding.find_packs(load_model(model).identity(), language)
