#!/usr/bin/env python3
"""Greedy sampling from PyTorch through the C API. Usage: torch_argmax.py [path/to/libsplitplan.so]

With SPLITPLAN_BACKEND=emulator it runs on the CPU.
"""

import ctypes
import json
import os
import sys
import weakref

import torch

library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libsplitplan.so")
library.splitplan_last_error.restype = ctypes.c_char_p


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(library.splitplan_last_error().decode())


class Op:
    """A planned and compiled problem. Keep it as long as a graph holds it."""

    def __init__(self, **problem: object) -> None:
        self.handle = ctypes.c_void_p()
        check(library.splitplan_create(json.dumps(problem).encode(), ctypes.byref(self.handle)))
        weakref.finalize(self, library.splitplan_destroy, self.handle)

    def __call__(self, *tensors: torch.Tensor) -> None:
        pointers = (ctypes.c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors))
        stream = torch.cuda.current_stream().cuda_stream if tensors[0].is_cuda else None
        check(library.splitplan_run(self.handle, pointers, ctypes.c_size_t(len(tensors)), ctypes.c_void_p(stream)))


device = "cpu" if os.environ.get("SPLITPLAN_BACKEND") == "emulator" else "cuda"
logits = torch.randn(8, 151936, device=device)
tokens = torch.empty(8, dtype=torch.int64, device=device)

argmax = Op(op="argmax", shape=logits.shape, strides=logits.stride(), axes=[-1], dtype=str(logits.dtype))
argmax(logits, tokens)
assert torch.equal(tokens, logits.argmax(-1))

if device == "cuda":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        argmax(logits, tokens)
    logits.normal_()
    graph.replay()
    assert torch.equal(tokens, logits.argmax(-1))

print("tokens:", tokens.tolist())
