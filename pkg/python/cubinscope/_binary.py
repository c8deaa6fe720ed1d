"""`load`, and the commands as methods of what it returns."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Union, cast

from . import _kernels, _notebook, _program, answers
from ._program import Error

StrPath = Union[str, "os.PathLike[str]"]
Paths = Union[StrPath, Sequence[StrPath]]
Texts = Union[str, Sequence[str]]
# 256, "16x16" or (16, 16).
Shape = Union[int, str, Sequence[int]]
# 49152 or "48K".
Size = Union[int, str]
# By index: an integer, a float, "ptr", or the bytes of a struct.
Arguments = Union[Mapping[int, Union[int, float, str, bytes]], Texts]


def load(code: object, *, search_all: bool = False) -> Binary:
    """Takes a path, bytes, a kernel of Triton, Numba or CuPy, or a list of such kernels.

    A Triton or Numba function brings all the variants that have been compiled so far. `search_all` is the
    flag of that name, for every command.
    """
    if isinstance(code, Binary):
        return code
    if isinstance(code, (str, os.PathLike)):
        binary = Binary(Path(code).expanduser().absolute(), search_all=search_all)
    else:
        folder = Path(tempfile.mkdtemp(prefix="cubinscope-"))
        is_bytes = isinstance(code, (bytes, bytearray, memoryview))
        binary = Binary(folder / ("bytes" if is_bytes else "kernels"), _kernels.own_name(code), search_all)
        weakref.finalize(binary, _remove, folder, os.getpid())
        if is_bytes:
            binary.path.write_bytes(cast(bytes, code))
        else:
            binary.path.mkdir()
            _kernels.write(code, binary.path)
    not_code = _program.refusal("list", binary.path, search_all=search_all)
    if not_code and _program.refusal("profile", binary.path):
        raise not_code
    return binary


def _remove(folder: Path, owner: int) -> None:
    # A forked worker must leave its parent's files alone.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


class Binary:
    """Device code, from `load`. Each method runs the command of its name and returns what `--json` prints.

    A keyword is the flag of that name, and a list repeats the flag. `cubinscope COMMAND --help` explains them.
    """

    def __init__(self, path: Path, kernel: str | None = None, search_all: bool = False) -> None:
        self.path = path
        """The file or folder that the commands read. That of bytes or a kernel lasts as long as this object."""
        self._kernel = kernel
        self._search_all = search_all

    def list(self, *, arch: str | None = None, kernel: str | None = None, image: int | None = None) -> answers.Images:
        """The cubins, PTX and other device images."""
        return cast(answers.Images, self._ask("list", locals()))

    def resources(
        self, *, arch: str | None = None, kernel: str | None = None, image: int | None = None, sort: str | None = None
    ) -> answers.Resources:
        """Each function's registers, stack, shared memory and spills."""
        return cast(answers.Resources, self._ask("resources", locals()))

    def sass(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        source: bool = False,
        call_site: bool = False,
        ptx: bool = False,
        live: bool = False,
        control: bool = False,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Sass:
        """The instructions, and on request each one's source lines, PTX line, live registers and scheduling bits."""
        return cast(answers.Sass, self._ask("sass", locals()))

    def pseudo(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        compilable: bool = False,
    ) -> answers.Pseudo:
        """CUDA statements reconstructed from the SASS, each with the instructions that it stands for."""
        return cast(answers.Pseudo, self._ask("pseudo", locals()))

    def loops(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Loops:
        """Each loop's instructions, accesses and arithmetic, and the fewest cycles of one round."""
        return cast(answers.Loops, self._ask("loops", locals()))

    def count(
        self,
        *,
        by: Literal["opcode", "class", "kernel", "line", "inlined"] = "opcode",
        match: str | None = None,
        loop: str | None = None,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        call_site: bool = False,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Counts:
        """How many instructions there are, or how many of those that the regular expression `match` finds."""
        return cast(answers.Counts, self._ask("count", locals()))

    def registers(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        at: str | None = None,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Registers:
        """Which lines' values hold the registers: at the peak, or `at` a place such as `"0x1a0"` or `"k.cu:19"`."""
        return cast(answers.Registers, self._ask("registers", locals()))

    def cfg(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Cfg:
        """The basic blocks, with their successors and loop depths."""
        return cast(answers.Cfg, self._ask("cfg", locals()))

    def ptx(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        source: bool = False,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Ptx:
        """The PTX."""
        return cast(answers.Ptx, self._ask("ptx", locals()))

    def check(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        gpu: Texts = (),
        driver: str | None = None,
        block_size: Shape | None = None,
        dynamic_shared: Size | None = None,
        grid: Shape | None = None,
        arg: Arguments = (),
        max_steps: int | None = None,
        max_registers: int | None = None,
        deny: Texts = (),
        require: Texts = (),
        forbid: Texts = (),
        baseline: object = None,
        allow_unchecked: bool = False,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Check:
        """The findings, and in `failed` whether a gate failed. One that could not check everything raises `Error`.

        `baseline` is the path of a saved answer, or anything that `load` takes.
        """
        if baseline is not None and not isinstance(baseline, (str, os.PathLike)):
            baseline = load(baseline)
        return cast(answers.Check, self._ask("check", locals()))

    def occupancy(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        gpu: str | None = None,
        block_size: Shape | None = None,
        dynamic_shared: Size | None = None,
        registers: int | None = None,
        shared: Size | None = None,
        carveout: int | None = None,
    ) -> answers.Occupancy:
        """How full each kernel keeps the GPU, and what limits it."""
        return cast(answers.Occupancy, self._ask("occupancy", locals()))

    def line(
        self,
        location: str,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Line:
        """The code of a line such as `"reduce.cu:19"`, or the source of an address such as `"reduce+0x1a0"`."""
        return cast(answers.Line, self._ask("line", locals(), "location"))

    def diff(
        self,
        new: object = None,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        old_arch: str | None = None,
        new_arch: str | None = None,
        old_image: int | None = None,
        new_image: int | None = None,
        old_kernel: str | None = None,
        new_kernel: str | None = None,
        ptx: bool = False,
        strict: Texts = (),
        level: Literal["functions", "lines", "code"] | None = None,
        context: int | None = None,
        block_size: Shape | None = None,
        dynamic_shared: Size | None = None,
        exit_code: bool = False,
        allow_unchecked: bool = False,
    ) -> answers.Diff:
        """What changed from this build to `new`, which is anything that `load` takes."""
        if new is not None:
            new = load(new)
        return cast(answers.Diff, self._ask("diff", locals(), "new"))

    def size(
        self,
        *,
        by: Literal["arch", "kernel", "template", "member"] = "arch",
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
    ) -> answers.Sizes:
        """Where the bytes go."""
        return cast(answers.Sizes, self._ask("size", locals()))

    def profile(
        self,
        *,
        binary: object = None,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        launch: int | str | Sequence[int] = (),
        sum: bool = False,
        metric: str | None = None,
        metrics: str | None = None,
        call_site: bool = False,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Profile:
        """The launches of a loaded report. `binary` is the code that was profiled, which a CSV does not hold."""
        if binary is not None:
            binary = load(binary)
        return cast(answers.Profile, self._ask("profile", locals()))

    def predict(
        self,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        grid: Shape | None = None,
        block_size: Shape | None = None,
        dynamic_shared: Size | None = None,
        arg: Arguments = (),
        max_steps: int | None = None,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Predict:
        """What a profiler would count for a launch, found without a GPU."""
        return cast(answers.Predict, self._ask("predict", locals()))

    def extract(
        self,
        output: StrPath,
        *,
        arch: str | None = None,
        kernel: str | None = None,
        image: int | None = None,
        source_dir: Paths = (),
        encoding: str | None = None,
        no_sources: bool = False,
    ) -> answers.Extract:
        """Writes the selected code and its sources to a zip, and says what that discloses."""
        return cast(answers.Extract, self._ask("extract", locals()))

    def open(
        self,
        *,
        watch: bool = False,
        port: int | None = None,
        no_browser: bool = False,
        source_dir: Paths = (),
        encoding: str | None = None,
    ) -> answers.Open:
        """Shows the page in a browser. It returns at once, and serves until Python ends."""
        flags = {"watch": watch, "port": port, "no_browser": no_browser, "source_dir": source_dir, "encoding": encoding}
        return cast(answers.Open, _program.serve(self.path, {**flags, "search_all": self._search_all}, owner=self))

    def show(
        self,
        *,
        kernel: str | None = None,
        arch: str | None = None,
        image: int | None = None,
        line: int | None = None,
        panes: Texts = (),
        drawer: str | None = None,
        baseline: object = None,
        source_dir: Paths = (),
        height: int | None = None,
    ) -> None:
        """Displays the widget in a notebook. Elsewhere it writes that to a file, and starts a browser on it."""
        attributes = {
            "kernel": kernel or self._kernel,
            "arch": arch,
            "line": line,
            "panes": (panes if isinstance(panes, str) else ",".join(panes)) or None,
            "drawer": drawer,
        }
        if baseline is not None:
            older = load(baseline)._packed(source_dir, kernel=kernel, arch=arch)
            attributes["baseline"] = _notebook.data_address(older)
        code = self._packed(source_dir, kernel=kernel, arch=arch, image=image)
        _notebook.display(code, attributes, repr(self), height)

    def _repr_html_(self) -> str:
        try:
            return _notebook.widget(self._packed(), {"kernel": self._kernel}, repr(self))
        except Error as error:
            return _notebook.text(f"{self!r}\n{error}")

    def __repr__(self) -> str:
        return f"<cubinscope.Binary {self.path}>"

    def __fspath__(self) -> str:
        return str(self.path)

    def _packed(self, source_dir: Paths = (), **filters: Any) -> bytes:
        """The selected code with its sources, as one file for the widget."""
        size = sum(image["size"] for image in self.list(**filters)["images"])
        if size > _notebook.LARGEST_CODE:
            raise Error(f"{size >> 20} MiB of code is too much for a notebook. Use show(kernel=, arch=), or open().")
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "code.zip")
            self.extract(archive, source_dir=source_dir, **filters)
            if self.path.is_file() and not _program.refusal("profile", self.path):
                return _notebook.with_report(archive, self.path)
            return archive.read_bytes()

    def _ask(self, command: str, arguments: Mapping[str, Any], *operands: str) -> Any:
        """`arguments` are a method's own. Those named in `operands` follow the file, and the rest are flags."""
        flags = {name: _spell(name, value) for name, value in arguments.items() if name != "self"}
        flags.update(kernel=flags["kernel"] or self._kernel, search_all=self._search_all)
        given = [flags.pop(name) for name in operands]
        return _program.run(command, [self.path, *(value for value in given if value is not None)], flags)


def _spell(name: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in ("block_size", "grid") and isinstance(value, (tuple, list)):
        return "x".join(map(str, value))
    if isinstance(value, Mapping):
        return [f"{index}={_spell_argument(item)}" for index, item in value.items()]
    return value


def _spell_argument(value: object) -> str:
    if isinstance(value, bytes):
        return f"bytes:{value.hex()}"
    if isinstance(value, float):
        # The program knows a float by its decimal point, which `1e-05` lacks.
        return f"{value:.17e}"
    return str(int(value) if isinstance(value, bool) else value)
