"""Starts the command-line tool that the package holds."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from splitplan import _native


def main() -> NoReturn:
    tool = str(Path(_native.__file__).parent / "bin" / "splitplan")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(tool, [tool, *sys.argv[1:]])


if __name__ == "__main__":
    main()
