"""`python -m cubinscope` runs the program, wherever pip put it."""

import os
import subprocess
import sys

from ._program import program

if __name__ == "__main__":
    command = [str(program()), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    sys.exit(subprocess.call(command))
