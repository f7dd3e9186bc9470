"""Where the tests of PyTorch run: on the emulator, or with SPLITPLAN_TEST_TARGET=gpu on a GPU."""

import os
import sys
from typing import Any

import torch

import splitplan

ON_GPU = os.environ.get("SPLITPLAN_TEST_TARGET") == "gpu"
DEVICE = "cuda" if ON_GPU else "cpu"

if ON_GPU and not torch.cuda.is_available():
    print("skipped: PyTorch has no GPU")
    sys.exit(77)


def make_op(**problem: Any) -> splitplan.Op:
    return splitplan.Op(problem, backend="auto" if ON_GPU else "emulator")
