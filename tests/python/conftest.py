"""The tests run against the installed wheel: `cargo xtask test` builds and installs it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton-cache"))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")


@pytest.fixture
def fixtures():
    return ROOT / "tests/fixtures"


@pytest.fixture
def tour(fixtures):
    return fixtures / "cubins/tour.sm_90.cubin"


@pytest.fixture
def report():
    return ROOT / "www/examples/profile/tour.ncu-repz"


@pytest.fixture
def manual():
    return (ROOT / "docs/python.md").read_text(encoding="utf-8")
