"""Kernels that need a GPU to compile. The right answers are the driver's. Without a GPU these are skipped."""

import shutil
import zipfile

import pytest

import cubinscope

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no GPU")

CUDA = """
#include <cupy/complex.cuh>
extern "C" __global__ void other(float* x) { x[0] = 1; }
extern "C" __global__ void scale(complex<float>* x, int n) {
    __shared__ float factors[64];
    factors[threadIdx.x] = x[n].real();
    __syncthreads();
    x[threadIdx.x] *= factors[threadIdx.x % n];
}
template <typename T> __global__ void fill(T* x) { x[threadIdx.x] = 1; }
"""


def figures(binary, *keys):
    return sorted(tuple(function[key] for key in keys) for function in binary.resources()["functions"])


def sources(binary, folder):
    """The text of each source that was found."""
    binary.extract(folder / "out.zip")
    with zipfile.ZipFile(folder / "out.zip") as archive:
        return [archive.read(name).decode() for name in archive.namelist() if name.startswith("sources/")]


@pytest.mark.parametrize("backend", ["nvrtc", "nvcc"])
def test_a_cupy_kernel_is_the_one_that_runs(backend, tmp_path):
    cupy = pytest.importorskip("cupy")
    kernel = cupy.RawKernel(CUDA, "scale", options=("-lineinfo",), backend=backend)
    binary = cubinscope.load(kernel)
    assert figures(binary, "name", "registers", "shared") == [("scale", kernel.num_regs, kernel.shared_size_bytes)]
    assert CUDA in sources(binary, tmp_path)
    # CuPy adds -ftz=true by itself.
    assert any(".FTZ" in row["text"] for row in binary.sass()["functions"][0]["instructions"])


def test_a_cupy_module_has_its_templates():
    cupy = pytest.importorskip("cupy")
    module = cupy.RawModule(code=CUDA, name_expressions=["fill<float>", "fill<double>"])
    assert len(figures(cubinscope.load(module), "name")) == 4
    kernel = module.get_function("fill<double>")
    assert figures(cubinscope.load(kernel), "name", "registers") == [("_Z4fillIdEvPT_", kernel.num_regs)]


def test_cupy_says_why_it_cannot_compile():
    cupy = pytest.importorskip("cupy")
    with pytest.raises(cubinscope.Error, match="nonsense"):
        cubinscope.load(cupy.RawKernel("nonsense", "k"))


@pytest.mark.filterwarnings("ignore:Grid size")
def test_a_numba_kernel_has_each_signature(tmp_path, monkeypatch):
    numpy = pytest.importorskip("numpy")
    # numba-cuda 0.30 needs what NumPy 2.5 removed.
    monkeypatch.setattr(numpy, "row_stack", numpy.vstack, raising=False)
    cuda = pytest.importorskip("numba.cuda")

    @cuda.jit(lineinfo=True)
    def square(x):
        x[cuda.grid(1)] **= 2

    with pytest.raises(cubinscope.Error, match="`square` has not been compiled yet"):
        cubinscope.load(square)
    for kind in [numpy.float32, numpy.int64]:
        square[1, 32](cuda.to_device(numpy.ones(32, kind)))
    binary = cubinscope.load(square)
    expected = [(kernel.entry_name, kernel.regs_per_thread) for kernel in square.overloads.values()]
    assert figures(binary, "name", "registers") == sorted(expected)
    assert any("def square(x)" in text for text in sources(binary, tmp_path))
    assert figures(cubinscope.load(square.overloads[square.signatures[0]]), "name", "registers") == expected[:1]


def test_an_autotuned_triton_function_has_each_configuration():
    torch = pytest.importorskip("torch")
    import triton
    import triton.language as tl

    configurations = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in [(128, 2), (1024, 4)]]

    @triton.autotune(configurations, key=[])
    @triton.jit
    def total(x, out, BLOCK: tl.constexpr):
        tl.store(out, tl.sum(tl.load(x + tl.arange(0, BLOCK))))

    total[(1,)](torch.ones(1024, device="cuda"), torch.ones(1, device="cuda"))
    kernels = total.fn.device_caches[0][0].values()
    results = cubinscope.load(total).occupancy()["results"]
    assert sorted((row["block_size"], row["registers"], row["dynamic_shared"]) for row in results) == sorted(
        (32 * kernel.metadata.num_warps, kernel.n_regs, kernel.metadata.shared) for kernel in kernels
    )
