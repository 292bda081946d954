import os
import tempfile

import pytest
from hypothesis import settings

# Before anything reads them: tests never touch the user's own cache or tags.
_scratch = tempfile.TemporaryDirectory(prefix="cmqr-tests-")
os.environ["CMQR_CACHE"] = f"{_scratch.name}/cache"
os.environ["CMQR_DATA"] = f"{_scratch.name}/data"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

WITH_THE_PAGES = {"test_crossroads", "test_filmed_story", "test_teaching"}
"""These use the runs that the lessons' pages train."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two halves of about the same length, so that few slow fixtures are made twice."""
    for item in items:
        pages = item.path.parent.name == "browser" or item.path.stem in WITH_THE_PAGES
        item.add_marker(pytest.mark.xdist_group("pages" if pages else "rest"))


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    from tests.planted import write_dataset

    return write_dataset(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="session")
def tiny(planted):
    """A small CMQR that has learnt the planted rule."""
    import cmqr
    from tests.planted import train_on

    train_on(planted, planted / "tiny")
    return cmqr.load(planted / "tiny")


@pytest.fixture(scope="session")
def reader_folder(tmp_path_factory):
    from tests.tiny_reader import write_reader

    return write_reader(tmp_path_factory.mktemp("reader"))


@pytest.fixture(scope="session")
def reading(planted, reader_folder):
    """The same with the ordered selector and a small reader."""
    import cmqr
    from tests.planted import READING, train_on

    train_on(planted, planted / "reading", *READING, f"backbone.scene_reader={reader_folder}")
    return cmqr.load(planted / "reading")


@pytest.fixture(scope="session")
def shipped():
    import cmqr

    return cmqr.load()
