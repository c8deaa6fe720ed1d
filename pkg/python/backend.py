"""What pip builds with: maturin, once the page that goes into the program has been built."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, Any]


def build_wheel(
    wheel_directory: str, config_settings: Settings | None = None, metadata_directory: str | None = None
) -> str:
    _build_page()
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings | None = None) -> str:
    _build_page()
    return maturin.build_sdist(sdist_directory, config_settings)


def _build_page() -> None:
    # An sdist brings the finished page, so that installing it needs no wasm toolchain.
    if Path("PKG-INFO").exists():
        return
    if not shutil.which("cargo"):
        raise SystemExit("Building cubinscope from a checkout needs Rust. Install that, or the wheel of a release.")
    subprocess.run(["cargo", "xtask", "page"], check=True)
