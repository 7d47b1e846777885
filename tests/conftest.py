from pathlib import Path

import pytest
from hypothesis import settings

import lexgraft
from toy import make_model, make_pack

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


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
