import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

import lexgraft
from hub_server import Hub

# The Hub's client reads these when it is imported. With them no test reaches a real Hub, or the user's cache.
HUB, HOME = Hub(), TemporaryDirectory()
os.environ |= {"HF_ENDPOINT": HUB.url, "HF_HOME": HOME.name, "HF_TOKEN": HUB.token, "HF_HUB_DISABLE_TELEMETRY": "1"}
for name in ("HF_HUB_OFFLINE", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):  # these are meant for the real one
    os.environ.pop(name, None)

from lexgraft.training import launch  # noqa: E402
from toy import make_model, make_pack, write_recipe  # noqa: E402

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def hub(monkeypatch):
    """An empty Hub, and an empty cache of it."""
    monkeypatch.setattr("datasets.config.USE_PARQUET_EXPORT", False)  # that service is on another host
    yield HUB
    HUB.reset()
    shutil.rmtree(Path(HOME.name, "hub"), ignore_errors=True)


@pytest.fixture
def model():
    """An untrained base that reads the toy language as `xx`."""
    model = make_model()
    model.add_pack(make_pack(model))
    return model


@pytest.fixture(scope="session")
def translator():
    return lexgraft.Translator()


@pytest.fixture(scope="session")
def example():
    folder = ROOT / "examples" / "eo"
    return {"dictionary": folder / "dictionary.tsv", "pairs": folder / "pairs.tsv", "text": folder / "text.txt"}


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the data folder")
    return folder


@pytest.fixture(scope="session")
def recipe(tmp_path_factory):
    return write_recipe(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def work(recipe):
    """The work folder of a toy base that has learnt its language."""
    launch.main([str(recipe), "--work", str(recipe.parent / "work")])
    return recipe.parent / "work"
