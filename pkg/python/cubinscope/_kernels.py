"""Writes the kernels of Triton, Numba and CuPy to a folder, as their caches would hold them.

None of these libraries is imported here: an object is known by the classes that it derives from.
"""

from __future__ import annotations

import json
import linecache
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from ._program import Error

_TRITON_STAGES = ["ttir", "ttgir", "llir", "ptx"]

_COMPILE_WITH_CUPY = """
import pickle, sys, cupy
device, kernel = pickle.load(sys.stdin.buffer)
cupy.cuda.Device(device).use()
kernel.compile()
"""


def write(code: Any, folder: Path) -> None:
    """Writes all the device code of `code`, with the sources that only Python may still have."""
    if isinstance(code, (list, tuple)) and code:
        for each in code:
            write(each, folder)
    elif _is_a(code, "triton", "CompiledKernel"):
        _write_triton(code, folder)
    elif _is_a(code, "triton", "JITFunction"):
        write(_compiled(code.__name__, _triton_variants(code)), folder)
    elif _is_a(code, "triton", "KernelInterface"):
        # `autotune` and `heuristics` wrap a function.
        write(code.fn, folder)
    elif _is_a(code, "numba", "CUDADispatcher"):
        write(_compiled(code.__name__, list(code.overloads.values())), folder)
    elif _is_a(code, "numba", "_Kernel"):
        _write_numba(code, folder)
    elif _is_a(code, "cupy", "RawKernel") or _is_a(code, "cupy", "RawModule"):
        _write_cupy(code, folder)
    else:
        raise TypeError(
            "load() takes a path, bytes, a kernel of Triton or Numba, a RawKernel or RawModule of CuPy, "
            f"or a list of such kernels; not {code!r:.100}."
        )


def own_name(code: Any) -> str | None:
    """The one function that `code` stands for, where its cubin may hold others."""
    return str(code.name) if _is_a(code, "cupy", "RawKernel") else None


def _is_a(value: object, package: str, name: str) -> bool:
    return any(base.__name__ == name and base.__module__.startswith(package) for base in type(value).__mro__)


def _compiled(name: str, variants: list[Any]) -> list[Any]:
    if not variants:
        raise Error(f"`{name}` has not been compiled yet. Launch it once, and then load it.")
    return variants


def _triton_variants(function: Any) -> list[Any]:
    # Before Triton 3.3 the kernels of each device were kept alone, in `cache`.
    if hasattr(function, "device_caches"):
        caches = [kernels for kernels, *_ in function.device_caches.values()]
    else:
        caches = list(function.cache.values())
    return [kernel for cache in caches for kernel in cache.values()]


def _write_triton(kernel: Any, folder: Path) -> None:
    if "cubin" not in kernel.asm:
        raise Error(f"`{kernel.name}` was compiled for {kernel.metadata.target.backend}, not for CUDA.")
    stem = f"{kernel.hash[:12]}/{kernel.name}"
    _put(folder / f"{stem}.cubin", kernel.asm["cubin"])
    for stage in _TRITON_STAGES:
        if stage in kernel.asm:
            _put(folder / f"{stem}.{stage}", kernel.asm[stage].encode())
    metadata = {**kernel.metadata._asdict(), "constants": _triton_constants(kernel.src)}
    _put(folder / f"{stem}.json", json.dumps(metadata, default=str).encode())
    _write_sources(kernel.asm["ptx"], folder)


def _triton_constants(source: Any) -> dict[str, object]:
    """The `constexpr` arguments, which Triton's own JSON leaves out. A kernel compiled from IR has none."""
    constants: dict[str, object] = {}
    for key, value in getattr(source, "constants", {}).items():
        # A key is the argument's position, and then the position inside a tuple.
        position, *inside = key if isinstance(key, tuple) else (key,)
        name = position if isinstance(position, str) else source.fn.arg_names[position]
        constants[name + "".join(f"[{index}]" for index in inside)] = getattr(value, "value", value)
    return constants


def _write_numba(kernel: Any, folder: Path) -> None:
    cubin = kernel.library.get_cubin()
    # The mangled name is too long for a file's.
    number = len(list(folder.glob("*.cubin")))
    _put(folder / f"numba-{number}.cubin", bytes(getattr(cubin, "code", cubin)))
    _write_sources(kernel.library.get_asm_str(), folder)


def _write_cupy(kernel: Any, folder: Path) -> None:
    """CuPy keeps no cubin in memory, so another process has it compile the kernel again, with `folder` as its cache."""
    if kernel.file_path is not None:
        _put(folder / Path(kernel.file_path).name, Path(kernel.file_path).read_bytes())
        return
    settings = {
        "CUPY_CACHE_DIR": str(folder),
        "CUPY_CACHE_IN_MEMORY": "0",
        "CUPY_CACHE_SAVE_CUDA_SOURCE": "1",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    done = subprocess.run(
        [sys.executable, "-c", _COMPILE_WITH_CUPY],
        input=pickle.dumps((sys.modules["cupy"].cuda.Device().id, kernel)),
        env={**os.environ, **settings},
        capture_output=True,
    )
    if done.returncode != 0:
        raise Error(f"CuPy could not compile the kernel:\n{done.stderr.decode(errors='replace').strip()}")
    # With nvcc, the source is recorded as `HASH.cu` and saved as `HASH.cubin.cu`.
    for source in folder.glob("*.cubin.cu"):
        _put(folder / source.name.replace(".cubin", ""), source.read_bytes())


def _write_sources(ptx: str, folder: Path) -> None:
    """A notebook's cells are recorded under paths that only `linecache` can read."""
    for path in re.findall(r'^\s*\.file\s+\d+\s+"(.*?)"', ptx, re.MULTILINE):
        lines = linecache.getlines(path) or linecache.getlines(Path(path).name)
        parts = [part.replace(":", "_") for part in re.split(r"[/\\]", path) if part.strip(".")]
        if lines and parts:
            _put(folder.joinpath("sources", *parts), "".join(lines).encode())


def _put(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
