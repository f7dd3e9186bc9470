"""The custom operator that stands for an op's call in a graph of `torch.compile` or `torch.export`."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import torch

import splitplan

# A graph holds the op's plan and no handle, so equal ops share a graph, and the graph can outlive the process.
torch.library.define("splitplan::run", "(str recipe, Tensor[] inputs, Tensor(a!)[] outputs) -> ()")


@functools.cache
def _op_for(recipe: str, device: torch.device) -> splitplan.Op:
    return splitplan.Op(json.loads(recipe))


@torch.library.impl("splitplan::run", "default")
def _run(recipe: str, inputs: list[torch.Tensor], outputs: list[torch.Tensor]) -> None:
    op = _op_for(recipe, outputs[0].device)
    read, written = iter(inputs), iter(outputs)
    op._enqueue(tuple(next(written if is_output else read) for is_output in op._is_output), None)


@torch.library.register_fake("splitplan::run")
def _run_fake(recipe: str, inputs: list[torch.Tensor], outputs: list[torch.Tensor]) -> None:
    """The operator only writes to its outputs, so there is no shape to infer."""


def trace(op: splitplan.Op, tensors: Sequence[Any], stream: int | None) -> None:
    if stream is not None:
        raise ValueError("stream: a compiled graph chooses its own; leave it out")
    if len(tensors) != len(op._names):
        raise ValueError(f"buffers: {len(tensors)} given; pass {len(op._names)}: {', '.join(op._names)}")
    inputs = [tensor for at, tensor in enumerate(tensors) if not op._is_output[at]]
    outputs = [tensor for at, tensor in enumerate(tensors) if op._is_output[at]]
    torch.ops.splitplan.run(op._recipe, inputs, outputs)
