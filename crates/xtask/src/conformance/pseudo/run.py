"""Runs both builds of each case in cases.jsonl on the GPU, and compares what they write.

Usage: python3 run.py. It needs only NVIDIA's driver. A case proves nothing if the original faults,
writes nothing, or gives other outputs from run to run.
"""

import ctypes
import json
import os
import subprocess
import sys
import time
from array import array
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]
# Where the emulator has the first buffer. The others follow at multiples of it.
FIRST_BUFFER = 1 << 44
BUFFER_BYTES = 256 << 10
MOST_BUFFERS = max(len(case["buffers"]) for case in CASES)
MAX_DYNAMIC_SHARED = 8
NOT_READY = 600
PATIENCE_SECONDS = 2
ORIGINAL_RUNS = 4
# Starting again after a fault is slow, so a kernel is given up after this many.
MOST_FAULTS = 2
WORKERS = 4
# A kernel may print too, so a verdict follows this mark.
VERDICT = "verdict: "
# A kernel gets the first of these that one of its cases has.
VERDICTS = ["DIFFERENT", "same", "varies", "no output", "not run"]


class RefusedError(Exception):
    """The block is larger than the build's registers or launch bounds allow."""


class Gpu:
    def __init__(self) -> None:
        self.cuda, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.buffers = [c_uint64() for _ in range(MOST_BUFFERS)]
        for buffer in self.buffers:
            self.call("cuMemAlloc_v2", byref(buffer), c_size_t(BUFFER_BYTES))
        self.starts = tuple(buffer.value for buffer in self.buffers)

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.cuda, name)(*arguments):
            raise RuntimeError(f"{name} gave {status}")

    def launch(self, case: dict[str, Any], build: int, inputs: list[bytes]) -> list[bytes]:
        # Each run loads its own module, so that variables start afresh.
        module, function = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), (FOLDER / case["cubins"][build]).read_bytes())
        self.call("cuModuleGetFunction", byref(function), module, case["kernel"].encode())
        self.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED, case["shared"])
        for buffer, data in zip(self.buffers, inputs, strict=False):
            self.call("cuMemcpyHtoD_v2", buffer, data, c_size_t(len(data)))
        values = [ctypes.create_string_buffer(moved(bytes(it), self.starts)) for it in case["arguments"]]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        shape = [*case["grid"], *case["block"], case["shared"]]
        if self.cuda.cuLaunchKernel(function, *shape, None, pointers, None):
            raise RefusedError
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.cuda.cuStreamQuery(None) == NOT_READY:
            if time.monotonic() > deadline:
                raise RuntimeError("it does not end")
        self.call("cuCtxSynchronize")
        outputs = [ctypes.create_string_buffer(len(data)) for data in inputs]
        for buffer, output in zip(self.buffers, outputs, strict=False):
            self.call("cuMemcpyDtoH_v2", output, buffer, c_size_t(len(output)))
        self.call("cuModuleUnload", module)
        return [output.raw for output in outputs]


def moved(data: bytes, starts: tuple[int, ...]) -> bytes:
    """The data, with its pointers moved to where the GPU has the buffers."""
    whole = len(data) - len(data) % 8
    words = array("Q", data[:whole])
    for at, word in enumerate(words):
        number, offset = divmod(word, FIRST_BUFFER)
        if 0 < number <= len(starts) and offset < BUFFER_BYTES:
            words[at] = starts[number - 1] + offset
    return words.tobytes() + data[whole:]


@cache
def seeded(name: str, starts: tuple[int, ...]) -> bytes:
    return moved((FOLDER / name).read_bytes(), starts)


def difference(expected: list[bytes], found: list[bytes]) -> str:
    pairs = zip(array("I", b"".join(expected)), array("I", b"".join(found)), strict=True)
    words = [f"{4 * at}: {b:#x} for {a:#x}" for at, (a, b) in enumerate(pairs) if a != b]
    return f"{len(words)} words, at byte {'; '.join(words[:3])}"


def compare(gpu: Gpu, case: dict[str, Any]) -> str:
    """A fault spoils the context, so it ends the process."""
    inputs = [seeded(name, gpu.starts) for name in case["buffers"]]
    runs = []
    for build in [0] * ORIGINAL_RUNS + [1]:
        try:
            runs.append(gpu.launch(case, build, inputs))
        except RefusedError:
            return "not run: the driver refuses the launch"
        except RuntimeError as error:
            print(f"{VERDICT}{'DIFFERENT' if build else 'not run'}: {error}", flush=True)
            os._exit(0)
    if any(run != runs[0] for run in runs[1:-1]):
        return "varies"
    if runs[-1] != runs[0]:
        return f"DIFFERENT on {case['buffers'][0]} and {case['block']}: {difference(runs[0], runs[-1])}"
    return "no output" if runs[0] == inputs else "same"


def run_cases(cases: list[dict[str, Any]]) -> None:
    gpu = Gpu()
    for case in cases:
        print(VERDICT + compare(gpu, case), flush=True)


def name_of(index: int) -> str:
    return f"{CASES[index]['source']} {CASES[index]['kernel']}"


def verdicts_of(pending: list[int]) -> list[tuple[str, str]]:
    """Each with its kernel's name."""
    verdicts: list[tuple[str, str]] = []
    faults: Counter[str] = Counter()
    while pending:
        command = [sys.executable, __file__, *map(str, pending)]
        lines = subprocess.check_output(command, text=True, errors="replace").split(VERDICT)[1:]
        done, pending = pending[: len(lines)], pending[len(lines) :]
        verdicts += [(name_of(it), line.splitlines()[0]) for it, line in zip(done, lines, strict=True)]
        faults[name_of(done[-1])] += 1
        pending = [it for it in pending if faults[name_of(it)] < MOST_FAULTS]
    return verdicts


def main() -> None:
    # The last kinds of data have valid pointers, so they fault least.
    order = sorted(range(len(CASES)), reverse=True)
    names = list(dict.fromkeys(map(name_of, order)))
    shares = [[it for it in order if name_of(it) in names[at::WORKERS]] for at in range(WORKERS)]
    with ThreadPoolExecutor(WORKERS) as pool:
        verdicts = sorted(it for share in pool.map(verdicts_of, shares) for it in share)
    kernels: dict[str, str] = {}
    for kind in VERDICTS:
        for name, verdict in verdicts:
            if verdict.startswith(kind) and name not in kernels:
                kernels[name] = kind
                if kind != "same":
                    print(f"{name}: {verdict}")
    print(len(verdicts), "cases,", len(kernels), "kernels:", dict(Counter(kernels.values())))
    sys.exit("DIFFERENT" in kernels.values())


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_cases([CASES[int(it)] for it in sys.argv[1:]])
    else:
        main()
