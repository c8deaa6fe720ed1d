"""Each method is its command: the same flags, and the same JSON."""

import inspect
import json
import re
import subprocess
import sys
import typing

import pytest

import cubinscope
from cubinscope import answers

# These only change how text is printed.
TEXT_FLAGS = {"all", "brief", "color", "csv", "help", "json", "long", "mangled", "markdown", "top", "width"}
OWN_TEXT_FLAGS = {"predict": {"sass"}, "profile": {"sass"}}
OPERANDS = {"self", "code", "location", "new"}


def program(*arguments):
    command = [sys.executable, "-m", "cubinscope", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8").stdout


def commands():
    listed = program("--help").split("Commands:")[1].split("Options:")[0]
    return sorted(set(re.findall(r"^  (\w+) ", listed, re.MULTILINE)) - {"help", "completions"})


def test_there_is_a_method_for_each_command():
    methods = [name for name in dir(cubinscope.Binary) if not name.startswith("_")]
    assert methods == sorted([*commands(), "show"])


@pytest.mark.parametrize("command", commands())
def test_there_is_a_keyword_for_each_flag(command):
    flags = set(re.findall(r"^  (?:-\w,|   ) --([\w-]+)", program(command, "-h"), re.MULTILINE))
    keywords = set(inspect.signature(getattr(cubinscope.Binary, command)).parameters) - OPERANDS
    keywords |= set(inspect.signature(cubinscope.load).parameters) - OPERANDS
    assert {name.replace("_", "-") for name in keywords} == flags - TEXT_FLAGS - OWN_TEXT_FLAGS.get(command, set())


CALLS = [
    ("list {tour}", lambda load, paths: load(paths["tour"]).list()),
    ("resources {tour} --sort registers", lambda load, paths: load(paths["tour"]).resources(sort="registers")),
    ("resources {cache}", lambda load, paths: load(paths["cache"]).resources()),
    (
        "sass {tour} -k damp --source --ptx --live --control",
        lambda load, paths: load(paths["tour"]).sass(kernel="damp", source=True, ptx=True, live=True, control=True),
    ),
    ("sass {tour} --image 0", lambda load, paths: load(paths["tour"]).sass(image=0)),
    ("pseudo {tour} --compilable", lambda load, paths: load(paths["tour"]).pseudo(compilable=True)),
    ("loops {tour}", lambda load, paths: load(paths["tour"]).loops()),
    ("count {tour} --by line --match LD", lambda load, paths: load(paths["tour"]).count(by="line", match="LD")),
    ("registers {tour} -k spill", lambda load, paths: load(paths["tour"]).registers(kernel="spill")),
    ("line {tour} damp+0x100", lambda load, paths: load(paths["tour"]).line("damp+0x100")),
    ("cfg {tour}", lambda load, paths: load(paths["tour"]).cfg()),
    ("ptx {tour} --arch sm_90", lambda load, paths: load(paths["tour"]).ptx(arch="sm_90")),
    (
        "check {tour} --deny spill --deny local-array --gpu sm_90",
        lambda load, paths: load(paths["tour"]).check(deny=["spill", "local-array"], gpu="sm_90"),
    ),
    (
        "check {tour} --deny spill --baseline {edited}",
        lambda load, paths: load(paths["tour"]).check(deny="spill", baseline=paths["edited"].read_bytes()),
    ),
    (
        "occupancy {tour} --block-size 16x16 --dynamic-shared 48K",
        lambda load, paths: load(paths["tour"]).occupancy(block_size=(16, 16), dynamic_shared="48K"),
    ),
    ("line {tour} tour.cu:19", lambda load, paths: load(paths["tour"]).line("tour.cu:19")),
    (
        "diff {tour} {edited} --level code",
        lambda load, paths: load(paths["tour"]).diff(load(paths["edited"]), level="code"),
    ),
    ("size {tour} --by kernel", lambda load, paths: load(paths["tour"]).size(by="kernel")),
    ("profile {report} -l 0 -l 1", lambda load, paths: load(paths["report"]).profile(launch=[0, 1])),
    (
        "predict {tour} -k saxpy --grid 2x1 --block-size 64 --arg 0=100 --arg 1=0.00001 --arg 2=ptr",
        lambda load, paths: load(paths["tour"]).predict(
            kernel="saxpy", grid=(2, 1), block_size=64, arg={0: 100, 1: 1e-5, 2: "ptr"}
        ),
    ),
    ("extract {tour} -k damp -o a.zip", lambda load, paths: load(paths["tour"]).extract("a.zip", kernel="damp")),
]


def test_each_command_is_called_below():
    assert {line.split()[0] for line, _ in CALLS} == set(commands()) - {"open"}


@pytest.mark.parametrize(("line", "call"), CALLS, ids=[line for line, _ in CALLS])
def test_a_method_returns_what_json_prints(line, call, fixtures, tour, report):
    edited, cache = fixtures / "diff/edited.cubin", fixtures / "triton/inductor"
    paths = {"tour": tour, "report": report, "edited": edited, "cache": cache}
    answer = call(cubinscope.load, paths)
    assert answer == json.loads(program(*(word.format(**paths) for word in line.split()), "--json"))
    declared = inspect.signature(getattr(cubinscope.Binary, line.split()[0])).return_annotation
    assert_has_type(answer, getattr(answers, declared.removeprefix("answers.")), line.split()[0])


def assert_has_type(value, hint, where):
    """An answer may have more fields than its type, as one of a later release does."""
    origin, parameters = typing.get_origin(hint), typing.get_args(hint)
    if hasattr(hint, "__required_keys__"):
        for key, field in typing.get_type_hints(hint).items():
            if key in value or key in hint.__required_keys__:
                assert key in value, f"{where} has no {key}"
                assert_has_type(value[key], field, f"{where}.{key}")
    elif origin is typing.Union:
        if value is not None:
            assert_has_type(value, parameters[0], where)
    elif origin in (list, dict):
        assert isinstance(value, origin), where
        for item in value if origin is list else value.values():
            assert_has_type(item, parameters[-1], where)
    elif hint is not typing.Any:
        assert type(value) is hint, f"{where} is {value!r}"
