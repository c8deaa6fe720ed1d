"""Paths, bytes, bad input, and what a notebook is given."""

import base64
import gc
import io
import re
import shutil
import subprocess
import sys
import time
import urllib.request
import zipfile
from importlib.metadata import requires
from pathlib import Path

import pytest

import cubinscope


def test_the_package_needs_no_other():
    assert not requires("cubinscope")


def test_bytes_are_read_like_their_file_and_leave_nothing_behind(tour):
    binary = cubinscope.load(bytearray(tour.read_bytes()))
    assert binary.resources() == cubinscope.load(str(tour)).resources()
    copy = binary.path
    del binary
    gc.collect()
    assert not copy.parent.exists()


def test_a_path_is_never_taken_for_a_flag_and_outlasts_a_change_of_folder(tour, monkeypatch):
    shutil.copy(tour, "--größe.cubin")
    binary = cubinscope.load("--größe.cubin")
    monkeypatch.chdir(tour.parent)
    assert binary.resources(kernel="spill")["functions"][0]["spill_stores"] == 344


def test_a_failed_gate_is_an_answer(tour):
    assert cubinscope.load(tour).check(deny=["spill"])["failed"]
    assert not cubinscope.load(tour).check(deny=["spill"], kernel="saxpy")["failed"]


def test_a_gate_that_could_not_check_everything_is_an_error(tour):
    Path("build").mkdir()
    shutil.copy(tour, "build/whole.cubin")
    Path("build/cut.cubin").write_bytes(tour.read_bytes()[:5000])
    binary = cubinscope.load("build")
    with pytest.raises(cubinscope.Error, match=r"cut\.cubin"):
        binary.check(deny=["debug-build"])
    with pytest.warns(cubinscope.InputWarning, match=r"cut\.cubin") as warned:
        assert not binary.check(deny=["debug-build"], allow_unchecked=True)["failed"]
    assert warned[0].filename == __file__


@pytest.mark.parametrize(
    ("code", "message"),
    [("absent.cubin", r"absent\.cubin"), (b"", "empty"), (b"__global__ void k() {}", "CUDA source")],
)
def test_bad_input_has_the_programs_message(code, message):
    with pytest.raises(cubinscope.Error, match=message):
        cubinscope.load(code)


def test_a_bad_option_has_the_programs_message(tour):
    with pytest.raises(cubinscope.Error, match="saxpy"):
        cubinscope.load(tour).sass(kernel="saxpi")
    with pytest.raises(cubinscope.Error, match=r"(?s)spills.*possible values.*local-array"):
        cubinscope.load(tour).check(deny="spills")


@pytest.mark.parametrize("code", [None, 7, [], lambda: 0])
def test_other_objects_are_told_what_is_taken(code):
    with pytest.raises(TypeError, match="a path, bytes, a kernel"):
        cubinscope.load(code)


def shown_files(binary):
    output = binary._repr_html_()
    assert "customElements.define('cubin-scope'" in output
    packed = base64.b64decode(re.search(r'src="data:;base64,(.*?)"', output)[1])
    return [Path(name).name for name in zipfile.ZipFile(io.BytesIO(packed)).namelist()]


def test_a_cells_value_holds_the_script_and_the_code(tour, report):
    assert shown_files(cubinscope.load(tour)) == ["tour.sm_90.cubin"]
    assert report.name in shown_files(cubinscope.load(report))


def test_too_much_code_for_a_notebook_says_how_to_narrow_it(tour, monkeypatch):
    monkeypatch.setattr("cubinscope._notebook.LARGEST_CODE", 1000)
    assert "show(kernel=" in cubinscope.load(tour)._repr_html_()


def fetch(address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as response:
        return response.read()


def test_the_server_outlasts_its_binary(tour):
    address = cubinscope.load(tour.read_bytes()).open(no_browser=True)["url"]
    gc.collect()
    assert b'"problem":null' in fetch(f"{address}news/0")


def test_the_server_ends_with_python_even_if_that_is_killed(tour):
    script = f"import cubinscope; print(cubinscope.load({str(tour)!r}).open(no_browser=True)['url']); input()"
    with subprocess.Popen([sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        address = python.stdout.readline().decode().strip()
        assert b"cubinscope" in fetch(address)
        python.kill()
    with pytest.raises(OSError):
        for _ in range(200):
            fetch(address)
            time.sleep(0.05)
