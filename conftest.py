import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test, and each example in a docstring, has its own working folder and cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRASLAB_CACHE", str(tmp_path / "cache"))
