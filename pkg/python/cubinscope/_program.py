"""Runs the program, which works out every answer."""

from __future__ import annotations

import atexit
import functools
import json
import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from importlib.metadata import distribution
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

_GATE_FAILED = 1
# From `run` through `Binary._ask` and a command's method to the user's own line.
_CALLER = 4


class Error(Exception):
    """Unreadable input, a wrong option, or a gate that could not check everything. It has the program's message."""


class InputWarning(UserWarning):
    """A part of the input that the answer leaves out."""


@functools.cache
def program() -> Path:
    """The program that was installed with this package. One on the path could be another version."""
    name = "cubinscope.exe" if os.name == "nt" else "cubinscope"
    recorded = [Path(file.locate()) for file in distribution("cubinscope").files or [] if file.name == name]
    # `pip install --target` moves it after recording where it is.
    moved = Path(__file__).parent.parent / "bin" / name
    for path in [moved, *recorded]:
        if path.is_file():
            return path.resolve()
    raise Error("The cubinscope program is missing. Install the package again.")


def run(command: str, operands: Iterable[str | Path], flags: Mapping[str, object]) -> Any:
    """What a command prints with `--json`."""
    done = _run(command, operands, flags)
    if done.returncode not in (0, _GATE_FAILED):
        raise _failure(done.stderr, done.returncode)
    for message in _messages(done.stderr, "warning"):
        warnings.warn(message, InputWarning, stacklevel=_CALLER)
    return json.loads(done.stdout)


def refusal(command: str, path: Path, **flags: object) -> Error | None:
    """Why a command cannot read a file, if it cannot."""
    done = _run(command, [path], flags)
    return None if done.returncode == 0 else _failure(done.stderr, done.returncode)


def serve(path: Path, flags: Mapping[str, object], owner: object) -> Any:
    """Starts `open`, and returns its first line. `owner` is kept alive, since the files may be its own."""
    # A pipe that nobody reads would fill up and stall the program.
    with tempfile.TemporaryFile() as log:
        # Interrupting a cell does not end it, while any end of Python closes its input.
        arguments = _arguments("open", [path], {**flags, "until_eof": True})
        server = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True
        )
        atexit.register(_stop, server, owner)
        assert server.stdout is not None
        if line := server.stdout.readline():
            return json.loads(line)
        status = server.wait()
        log.seek(0)
        raise _failure(log.read(), status)


def _stop(server: subprocess.Popen[bytes], _owner: object) -> None:
    server.terminate()
    server.communicate()


def _run(command: str, operands: Iterable[str | Path], flags: Mapping[str, object]) -> CompletedProcess[bytes]:
    return subprocess.run(_arguments(command, operands, flags), stdin=subprocess.DEVNULL, capture_output=True)


def _arguments(command: str, operands: Iterable[str | Path], flags: Mapping[str, object]) -> list[str]:
    arguments = [str(program()), command, "--json"]
    for keyword, value in flags.items():
        flag = "--" + keyword.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            arguments += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            arguments.append(f"{flag}={value}")
    return [*arguments, "--", *map(str, operands)]


def _messages(stderr: bytes, kind: str) -> list[str]:
    """A message starts with its kind, and its later lines are indented."""
    text = stderr.decode(errors="replace").replace("\r\n", "\n")
    return [message.replace("\n  ", "\n") for message in re.findall(rf"^{kind}: (.*(?:\n+  .*)*)", text, re.MULTILINE)]


def _failure(stderr: bytes, status: int) -> Error:
    said = "\n".join(_messages(stderr, "error")) or stderr.decode(errors="replace").strip()
    return Error(said or f"The cubinscope program ended with status {status}.")
