#!/usr/bin/env python3
"""Has pip make a wheel of a finished build, installs that in a new environment, and uses it away from the sources.

Usage: wheel_test.py BUILD
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
USE = """
import importlib.metadata, pathlib, sys
import numpy, splitplan

package = pathlib.Path(splitplan.__file__).resolve().parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists(), package
assert not list(package.rglob("*.a"))
assert splitplan.__version__ == importlib.metadata.version("splitplan")
assert splitplan.plan(dim=1536)["split"]["splits"] == 16
total = numpy.zeros((), "f4")
splitplan.Op(dim=3, backend="emulator")(numpy.array([1, 2, 4], "f4"), total)
assert total == 7
mapped = [line for line in open("/proc/self/maps") if "libsplitplan" in line]
assert mapped and all(str(package) in line for line in mapped), mapped
"""


def run(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def check(build: Path, scratch: Path) -> None:
    os.chdir(scratch)
    os.environ.pop("PYTHONPATH", None)
    settings = ["-Ccmake.source-dir=tests/package/prebuilt", f"-Ccmake.define.BUILD={build}"]
    run(sys.executable, "-m", "pip", "wheel", "--no-index", "--no-deps", "--no-build-isolation", *settings, ROOT)
    [wheel] = scratch.glob("splitplan-*-cp310-abi3-*.whl")

    environment = scratch / "new environment"
    venv.create(environment, system_site_packages=True, symlinks=True)
    python = environment / "bin/python"
    run(python, "-m", "pip", "install", "--no-index", "--ignore-installed", wheel)
    run(python, "-c", USE)
    assert '"verified":true' in run(environment / "bin/splitplan", "run", "--dim=3", "--backend=emulator")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(Path(sys.argv[1]).resolve(), Path(folder).resolve())
