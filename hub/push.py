"""Publishing a pack or a base."""

import json
import logging
from os import PathLike
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, ModelCard

from lexgraft.modeling.core import PACKS_FOLDER
from lexgraft.modeling.folders import hub_errors, parse_address
from lexgraft.modeling.loading import load_model
from lexgraft.modeling.pack import MANIFEST

from .cards import CARD, HERE, base_card, pack_card
from .repositories import belongs, check_whole, marker_of, own_files

logger = logging.getLogger(__name__)
_FAILED = "could not be pushed to the Hub"


def push_to_hub(
    folder: str | PathLike[str],
    repo_id: str,
    *,
    license: str | None = None,
    private: bool = True,
    subfolder: str | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
    commit_message: str | None = None,
) -> str:
    """Upload a pack or a base in one commit, and return that commit's URL. `private` applies to a new repository."""
    folder, api = Path(folder), HfApi(token=token)
    marker, card = marker_of(folder), _card(folder)
    if not (license := license or card.data.get("license")):
        raise ValueError(
            "A pack reveals its words, their translations and their counts, so give the licence that you may share "
            "them under, such as cc-by-nc-sa-4.0."
        )
    card.data["license"] = license
    repo_id, inner, branch = parse_address(repo_id)
    prefix, revision = "".join(f"{part.strip('/')}/" for part in (inner, subfolder) if part), revision or branch
    logger.warning("This shares each pack's word list, with translations and counts, but none of its sentences.")

    with hub_errors(repo_id, _FAILED):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision:
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        info = api.model_info(repo_id, revision=revision)
    there = [each.rfilename.removeprefix(prefix) for each in info.siblings or () if each.rfilename.startswith(prefix)]
    if _is_other(there, marker):
        raise ValueError(f"{repo_id}/{prefix} holds something else. Push to a new repository, or to a subfolder.")
    if marker == MANIFEST and MANIFEST in there:
        with hub_errors(repo_id, _FAILED):
            remote = Path(api.hf_hub_download(repo_id, prefix + MANIFEST, revision=info.sha))
        theirs, language = (json.loads(path.read_bytes()).get("language") for path in (remote, folder / MANIFEST))
        if theirs != language:
            raise ValueError(f"{repo_id}/{prefix} holds a pack for {theirs}. Push to a new repository, or a subfolder.")
    if private and not info.private:
        raise ValueError(f"{repo_id} exists and is public. To publish there, say so: --public, or private=False.")

    card.text = card.text.replace(HERE, f"{repo_id}/{prefix}".rstrip("/"))
    files: dict[str, Path | bytes] = {name: folder / name for name in own_files(folder)}
    files[CARD] = str(card).encode()
    # Packs that were pushed into a base's repository by themselves stay there.
    ours = {name.rpartition("/")[0] for name in files if name.endswith(MANIFEST)}
    stale = [name for name in there if belongs(name, marker) and name not in files and _is_in(name, ours)]
    operations = [CommitOperationAdd(prefix + name, content) for name, content in files.items()]
    with hub_errors(repo_id, _FAILED):
        commit = api.create_commit(
            repo_id,
            [*operations, *(CommitOperationDelete(prefix + name) for name in stale)],
            commit_message=commit_message or f"Upload a lexgraft {'pack' if marker == MANIFEST else 'base'}",
            revision=revision,
        )
    logger.info("%s is %s.", repo_id, "private" if info.private else "public")
    return commit.commit_url


def _card(folder: Path) -> ModelCard:
    """The folder's own card, which its owner may have edited, or a new one."""
    manifests = check_whole(folder)
    if (folder / CARD).is_file():
        return ModelCard.load(folder / CARD)
    if marker_of(folder) == MANIFEST:
        return pack_card(manifests[0])
    return base_card(load_model(folder, device="cpu").identity(), [each.language for each in manifests])


def _is_other(names: list[str], marker: str) -> bool:
    """Whether these are the files of some other model, whose card would be replaced."""
    return marker not in names and any("/" not in name and not name.startswith((".", CARD, "LICEN")) for name in names)


def _is_in(name: str, packs: set[str]) -> bool:
    return not name.startswith(f"{PACKS_FOLDER}/") or any(name.startswith(f"{pack}/") for pack in packs)
