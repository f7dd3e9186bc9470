#!/usr/bin/env python3
"""Prints the host's time for a call from Python, and for splitplan_run on the same tensors from a loop in C.

It needs the package, PyTorch and a C compiler. With no GPU it times empty problems, which launch nothing.
"""

import ctypes
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import splitplan

CALLS = 200  # Few enough for the GPU's queue, so that no launch waits.
ROUNDS = 51
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ROWS = 8 if DEVICE == "cuda" else 0
DTYPES = {"bf16": torch.bfloat16, "f32": torch.float32, "i32": torch.int32, "i64": torch.int64}
ATTENTION = {"heads": 8, "head_dim": 64, "kv_len": 64, "page_size": 16, "device_lengths": True, "lse": True}
PROBLEMS: list[dict[str, Any]] = [
    {"op": "argmax", "shape": [ROWS, 4096], "axes": [1]},
    {"op": "gemm", "m": ROWS, "n": 256, "k": 256},
    {"op": "attention", "batch": ROWS, **ATTENTION},
]
LOOP = """
int repeat(int (*run)(void*, void**, unsigned long, void*), void* op, void** buffers, int count, int calls) {
    int status = 0;
    while (calls-- > 0) status |= run(op, buffers, count, 0);
    return status;
}
"""


def compile_loop() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/loop.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", path], input=LOOP, text=True, check=True)
        return ctypes.CDLL(path)


def microseconds_a_call(calls: Callable[[], None]) -> float:
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    start = time.perf_counter()
    calls()
    return (time.perf_counter() - start) / CALLS * 1e6


def measure(problem: dict[str, Any], library: ctypes.CDLL, loop: ctypes.CDLL) -> dict[str, Any]:
    op = splitplan.Op(problem)
    tensors = [torch.zeros(buffer.shape, dtype=DTYPES[buffer.dtype], device=DEVICE) for buffer in op.buffers]
    pointers = (ctypes.c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors))
    handle = ctypes.c_void_p()
    assert library.splitplan_create(json.dumps(problem).encode(), ctypes.byref(handle)) == 0

    def from_c() -> None:
        assert loop.repeat(library.splitplan_run, handle, pointers, len(tensors), CALLS) == 0

    def from_python() -> None:
        for _ in range(CALLS):
            op(*tensors)

    rounds = [(microseconds_a_call(from_c), microseconds_a_call(from_python)) for _ in range(ROUNDS)]
    c_us, python_us = map(statistics.median, zip(*rounds, strict=True))
    times = {"c_us": c_us, "python_us": python_us, "added_us": python_us - c_us}
    return {"op": problem["op"], "tensors": len(tensors), **{key: round(us, 2) for key, us in times.items()}}


if __name__ == "__main__":
    c_api = ctypes.CDLL(str(Path(splitplan.__file__).parent / "lib/libsplitplan.so"))
    c_loop = compile_loop()
    for each in PROBLEMS:
        backend = "auto" if DEVICE == "cuda" else "emulator"
        print(json.dumps(measure({**each, "dtype": "bf16", "backend": backend}, c_api, c_loop)))
