"""The types of the commands' JSON. At run time each answer is a plain `dict`, and may have further fields.

A value that the file does not hold is `None`, never 0. Offsets are bytes from the start of a function.
"""

from typing import Any, Optional, TypedDict

Object = dict[str, Any]


class Location(TypedDict):
    file: str
    line: int


class Frame(Location):
    """A link of an inline chain, which has the innermost first."""

    function: Optional[str]


class Function(TypedDict):
    """One code section. `image` is its index in `list`, and `name` is mangled."""

    image: int
    arch: str
    name: str
    demangled: str


class Image(TypedDict):
    index: int
    kind: str
    arch: str
    member: Optional[str]
    size: int
    stored_size: int
    compression: str


class Images(TypedDict):
    images: list[Image]


class Callee(TypedDict):
    name: str
    spill_stores: Optional[int]
    spill_loads: Optional[int]


class FunctionResources(Function):
    member: Optional[str]
    kernel: bool
    registers: Optional[int]
    stack: Optional[int]
    shared: Optional[int]
    dynamic_shared: Optional[int]
    local: Optional[int]
    spill_stores: Optional[int]
    spill_loads: Optional[int]
    code_size: Optional[int]
    configuration: Optional[Object]
    callees: list[Callee]


class Resources(TypedDict):
    functions: list[FunctionResources]


class _OnRequest(TypedDict, total=False):
    source: list[Frame]
    ptx_line: Optional[int]
    reads: list[str]
    writes: list[str]
    live: dict[str, int]
    control: Object


class Instruction(_OnRequest):
    offset: int
    text: str
    known: bool


class FunctionSass(Function):
    instructions: list[Instruction]


class Sass(TypedDict):
    functions: list[FunctionSass]


class Loop(TypedDict):
    header: int
    depth: int
    source: list[Frame]
    instructions: int
    opcodes: dict[str, int]
    trip_count: Optional[int]
    issue_cycles: Optional[int]


class FunctionLoops(Function):
    loops: list[Loop]


class Loops(TypedDict):
    functions: list[FunctionLoops]


class Statement(TypedDict):
    line: int
    offsets: list[int]


class FunctionPseudo(Function):
    text: str
    statements: list[Statement]
    unlifted: int


class Pseudo(TypedDict):
    functions: list[FunctionPseudo]


class Count(TypedDict):
    key: str
    instructions: int


class Counts(TypedDict):
    rows: list[Count]
    instructions: int
    undecoded: int


class RegisterGroup(TypedDict):
    registers: list[str]
    source: list[Location]
    note: Optional[str]


class FunctionRegisters(Function):
    offset: int
    source: list[Frame]
    live: int
    groups: list[RegisterGroup]


class Registers(TypedDict):
    functions: list[FunctionRegisters]


class Block(TypedDict):
    start: int
    end: int
    successors: list[int]
    loop_depth: int


class FunctionCfg(Function):
    blocks: list[Block]


class Cfg(TypedDict):
    functions: list[FunctionCfg]


class PtxImage(TypedDict):
    index: int
    arch: str
    text: str


class Ptx(TypedDict):
    images: list[PtxImage]


class Finding(TypedDict):
    code: str
    severity: str
    basis: str
    arch: str
    function: str
    demangled: str
    source: list[Location]
    message: str
    fix: str


class Unchecked(TypedDict):
    what: str
    reason: str


class Check(TypedDict):
    failed: bool
    findings: list[Finding]
    compatibility: list[Object]
    unchecked: list[Unchecked]


class KernelOccupancy(Function):
    block_size: int
    registers: int
    shared: int
    dynamic_shared: int
    blocks_per_sm: int
    warps_per_sm: int
    occupancy: float
    limited_by: str
    message: str


class Occupancy(TypedDict):
    results: list[KernelOccupancy]


class CodeLocation(TypedDict):
    arch: str
    function: str
    offset: int


class _LineOrAddress(TypedDict, total=False):
    next_line: Optional[int]
    source: list[Frame]


class Line(_LineOrAddress):
    """The answer for a line has `next_line`, and that for an address `source`."""

    status: str
    locations: list[CodeLocation]
    message: str


class FunctionDiff(TypedDict):
    name: str
    demangled: str
    status: str
    before: Optional[FunctionResources]
    after: Optional[FunctionResources]
    changed_instructions: int
    findings_gained: list[Finding]
    findings_lost: list[Finding]


class Diff(TypedDict):
    message: str
    functions: list[FunctionDiff]
    unchecked: list[Unchecked]


class Size(TypedDict):
    key: str
    bytes: int
    stored_bytes: int
    count: int


class Sizes(TypedDict):
    rows: list[Size]


class _Counters(TypedDict):
    executed: Optional[int]
    threads: Optional[int]
    sectors: Optional[int]
    ideal_sectors: Optional[int]
    wavefronts: Optional[int]
    ideal_wavefronts: Optional[int]


class MeasuredInstruction(_Counters):
    offset: int
    samples: Optional[int]


class MeasuredLine(Location, _Counters):
    samples: Optional[int]


class MeasuredLaunch(TypedDict):
    name: str
    duration_ns: Optional[int]
    metrics: Object
    instructions: list[MeasuredInstruction]
    lines: list[MeasuredLine]
    findings: list[Finding]


class Profile(TypedDict):
    launches: list[MeasuredLaunch]


class PredictedInstruction(_Counters):
    offset: int
    estimate: bool


class PredictedLine(Location, _Counters):
    estimate: bool


class PredictedLaunch(TypedDict):
    name: str
    assumptions: list[str]
    sampled: bool
    stopped: bool
    instructions: list[PredictedInstruction]
    lines: list[PredictedLine]
    findings: list[Finding]


class Predict(TypedDict):
    launches: list[PredictedLaunch]


class Extract(TypedDict):
    files: list[str]
    functions: list[str]
    other_functions: list[str]
    paths: list[str]
    sources: list[str]
    missing_sources: list[str]
    snippet: str


class Open(TypedDict):
    url: str
    source_folders: list[str]
