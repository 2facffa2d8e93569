"""Fixtures for trying the installed tree, the wheel and the Debian package outside the checkout."""

import os

import pytest
from installations import Photos


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """Nothing may lead back to the checkout."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("FRAMELANE_", "PYTHONPATH", "VIRTUAL_ENV", "LD_LIBRARY_PATH")):
                patch.delenv(name)
        yield


@pytest.fixture
def photos(tmp_path):
    return Photos(tmp_path)
