"""The widget as a cell's output, or as a page of its own."""

from __future__ import annotations

import html
import io
import sys
import tempfile
import webbrowser
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from ._program import Error

# The code is stored in the notebook, and Jupyter's server gives up on much more.
LARGEST_CODE = 16 << 20

Attributes = Mapping[str, object]


def widget(code: bytes, attributes: Attributes, stand_in: str, height: str | None = None) -> str:
    """HTML that needs nothing else. Each output has the script, since any other may be cleared or in another frame."""
    script = Path(__file__).with_name("cubinscope.js").read_text(encoding="utf-8")
    given = {"src": data_address(code), "style": height and f"--cubinscope-height: {height}", **attributes}
    spelled = " ".join(f'{name}="{html.escape(str(value))}"' for name, value in given.items() if value is not None)
    return (
        # Without that attribute, JupyterLab takes the widget's keys for its own.
        f"<div><cubin-scope {spelled} data-lm-suppress-shortcuts>{text(stand_in)}</cubin-scope></div>"
        f"<script>{script}</script>"
    )


def display(code: bytes, attributes: Attributes, stand_in: str, height: int | None) -> None:
    """Outside a notebook the widget goes to a file, since a script may end before the browser has started."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        output = widget(code, attributes, stand_in, f"{height}px" if height else None)
        ipython.display.display({"text/html": output, "text/plain": stand_in}, raw=True)
        return
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="cubinscope-", suffix=".html", delete=False) as file:
        file.write('<!doctype html><meta charset="utf-8"><title>cubinscope</title><body style="margin: 0">')
        file.write(widget(code, attributes, stand_in, "100vh"))
    address = Path(file.name).as_uri()
    print(address)
    webbrowser.open(address)


def text(words: str) -> str:
    return f"<pre>{html.escape(words)}</pre>"


def with_report(extracted: Path, report: Path) -> bytes:
    """The sources of an extracted zip, with a report in place of its code: a report holds its own."""
    if report.stat().st_size > LARGEST_CODE:
        raise Error("The report is too large for a notebook. Use open().")
    packed = io.BytesIO()
    with ZipFile(extracted) as old, ZipFile(packed, "w", ZIP_DEFLATED) as new:
        new.writestr(report.name, report.read_bytes())
        for name in old.namelist():
            if name.startswith("sources/"):
                new.writestr(name, old.read(name))
    return packed.getvalue()


def data_address(contents: bytes) -> str:
    return f"data:;base64,{b64encode(contents).decode()}"
