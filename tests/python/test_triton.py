"""Real Triton, which compiles for a named target without a GPU. The right answers are its own metadata."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import cubinscope

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
GPUTarget = pytest.importorskip("triton.backends.compiler").GPUTarget


def total(x, out, BLOCK: tl.constexpr):
    tl.store(out, tl.sum(tl.load(x + tl.arange(0, BLOCK))))


def compiled(block, **options):
    signature = {"x": "*fp32", "out": "*fp32", "BLOCK": "constexpr"}
    source = triton.compiler.ASTSource(triton.jit(total), signature, {"BLOCK": block})
    return triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)


class NoGpu:
    """All that Triton asks of a driver while it only compiles."""

    def get_current_target(self):
        return GPUTarget("cuda", 80, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, _device):
        return 0


def test_a_kernel_brings_its_launch_stages_and_source():
    kernel = compiled(1024, num_warps=8, num_stages=2)
    shutil.rmtree("triton-cache")
    binary = cubinscope.load(kernel)
    [function] = binary.resources()["functions"]
    assert (function["name"], function["dynamic_shared"]) == ("total", kernel.metadata.shared)
    assert [function["configuration"][key] for key in ["num_warps", "num_stages"]] == [8, 2]
    assert function["configuration"]["constants"] == {"BLOCK": 1024}
    assert binary.occupancy()["results"][0]["block_size"] == 8 * 32
    assert not binary.check(deny=["spill"])["failed"]

    binary.extract("total.zip")
    with zipfile.ZipFile("total.zip") as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert files["test_triton.py"] == Path(__file__).read_bytes()
    assert files["total.sm_90a.ttgir"].decode() == kernel.asm["ttgir"]


def test_a_function_brings_every_variant(monkeypatch):
    monkeypatch.setattr(triton.runtime.driver, "_active", NoGpu())
    configurations = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in [(128, 2), (2048, 4)]]
    function = triton.autotune(configurations, key=[])(triton.jit(total))
    with pytest.raises(cubinscope.Error, match="`total` has not been compiled yet"):
        cubinscope.load(function)
    function.warmup(triton.MockTensor(tl.float32), triton.MockTensor(tl.float32), grid=(1,))
    found = [variant["configuration"] for variant in cubinscope.load(function).resources()["functions"]]
    assert sorted((variant["constants"]["BLOCK"], variant["num_warps"]) for variant in found) == [(128, 2), (2048, 4)]


def test_two_kernels_are_compared():
    [function] = cubinscope.load(compiled(128)).diff(compiled(4096))["functions"]
    assert function["status"] == "changed"


def test_the_manuals_test_passes_as_it_is_written(manual):
    Path("test_kernels.py").write_text(re.search(r"## In pytest.*?```python\n(.*?)```", manual, re.DOTALL)[1])
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert re.search(r"^2 passed", done.stdout, re.MULTILINE), done.stdout
