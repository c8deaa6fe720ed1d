"""Runs both builds of each case in cases.jsonl on the GPU, and compares what they write.

Usage: python3 run.py. It needs only NVIDIA's driver. A kernel whose own outputs change from run
to run races, and proves nothing.
"""

import ctypes
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]
MAX_DYNAMIC_SHARED = 8
PATIENCE_SECONDS = 40
ORIGINAL_RUNS = 4


def call(cuda: ctypes.CDLL, name: str, *arguments: Any) -> None:
    if status := getattr(cuda, name)(*arguments):
        raise RuntimeError(f"{name} gave {status}")


def launch(cuda: ctypes.CDLL, module: ctypes.c_void_p, case: dict[str, Any]) -> list[bytes]:
    function = ctypes.c_void_p()
    call(cuda, "cuModuleGetFunction", ctypes.byref(function), module, case["kernel"].encode())
    call(cuda, "cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED, case["shared"])
    values: list[Any] = []
    buffers = []
    for argument in case["arguments"]:
        if isinstance(argument, list):
            values.append(ctypes.create_string_buffer(bytes(argument), len(argument) + 8))
            continue
        data, address = (FOLDER / argument).read_bytes(), ctypes.c_uint64()
        size = ctypes.c_size_t(len(data))
        call(cuda, "cuMemAlloc_v2", ctypes.byref(address), size)
        call(cuda, "cuMemcpyHtoD_v2", address, data, size)
        values.append(address)
        buffers.append((address, size))
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    shape = [*case["grid"], *case["block"], case["shared"]]
    call(cuda, "cuLaunchKernel", function, *shape, None, pointers, None)
    call(cuda, "cuCtxSynchronize")
    outputs = []
    for address, size in buffers:
        output = ctypes.create_string_buffer(size.value)
        call(cuda, "cuMemcpyDtoH_v2", output, address, size)
        call(cuda, "cuMemFree_v2", address)
        outputs.append(output.raw)
    return outputs


def run_from(first: int) -> None:
    """Prints a verdict for each case. A fault spoils the context, so it ends the process."""
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    call(cuda, "cuInit", 0)
    call(cuda, "cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call(cuda, "cuCtxSetCurrent", context)
    for case in CASES[first:]:
        runs = []
        for build in [0] * ORIGINAL_RUNS + [1]:
            # Each run loads its own module, so that variables start afresh.
            module, image = ctypes.c_void_p(), (FOLDER / case["cubins"][build]).read_bytes()
            try:
                call(cuda, "cuModuleLoadData", ctypes.byref(module), image)
                runs.append(launch(cuda, module, case))
                call(cuda, "cuModuleUnload", module)
            except RuntimeError as error:
                print(f"{'DIFFERENT' if build else 'not run'}: {error}", flush=True)
                return
        if any(run != runs[0] for run in runs[1:-1]):
            print("races", flush=True)
        else:
            print("same" if runs[-1] == runs[0] else "DIFFERENT", flush=True)


def main() -> None:
    verdicts: list[str] = []
    while len(verdicts) < len(CASES):
        command = [sys.executable, __file__, str(len(verdicts))]
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS, check=True)
            verdicts += done.stdout.decode().splitlines()
        except subprocess.TimeoutExpired as late:
            verdicts += (late.stdout or b"no end").decode().splitlines()
    for case, verdict in zip(CASES, verdicts, strict=True):
        if verdict != "same":
            print(f"sm_{case['sm']} {case['cubins'][1]} {case['kernel']} {case['block']}: {verdict}")
    kernels = {(case["cubins"][0], case["kernel"]) for case in CASES}
    print(len(kernels), "kernels;", dict(Counter(verdicts)))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_from(int(sys.argv[1]))
    else:
        main()
