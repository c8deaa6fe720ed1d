"""Shows what the compiler made of your CUDA code, with no GPU and no NVIDIA tool.

>>> import cubinscope
>>> assert not cubinscope.load("kernel.cubin").check(deny=["spill"])["failed"]
"""

from importlib.metadata import version as _version

from . import answers
from ._binary import Binary, load
from ._program import Error, InputWarning

__all__ = ["Binary", "Error", "InputWarning", "answers", "load"]
__version__ = _version("cubinscope")
