"""What the comparison needs to know of a family of problems. Each family is a subclass in a `*_workload.py` file."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import torch

Problem = dict[str, Any]
Buffers = tuple[torch.Tensor, ...]
Call = Callable[[Buffers], torch.Tensor]

DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i8": torch.int8,
    "u8": torch.uint8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
}
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 1e-2}


class WrongResultError(Exception):
    pass


class Workload(ABC):
    family: str
    ops: ClassVar[tuple[str, ...]]
    input_shapes: list[list[int]]
    output_shape: list[int]
    bytes_moved: int
    bytes_held = 0  # By one copy of the inputs, where that is far more than a call reads.

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.dtype = self.output_dtype = DTYPES[problem["dtype"]]

    @classmethod
    def takes(cls, problem: Problem) -> bool:
        return problem["op"] in cls.ops

    def random_inputs(self) -> Buffers:
        def make(shape: list[int]) -> torch.Tensor:
            if self.dtype.is_floating_point:
                return torch.randn(shape, dtype=self.dtype, device="cuda")
            return torch.randint(-100 if self.dtype.is_signed else 0, 100, shape, dtype=self.dtype, device="cuda")

        return tuple(map(make, self.input_shapes))

    def poisoned_output(self) -> torch.Tensor:
        poison = math.nan if self.output_dtype.is_floating_point else 123
        return torch.full(self.output_shape, poison, dtype=self.output_dtype, device="cuda")

    def poisoned_outputs(self) -> Buffers:
        """All of splitplan's outputs, which follow the inputs among its buffers."""
        return (self.poisoned_output(),)

    def in_call_order(self, buffers: Buffers) -> Buffers:
        """The inputs and then the outputs, in the order that splitplan takes them."""
        return buffers

    def check_outputs(self, inputs: Buffers, outputs: Buffers) -> None:
        self.check(inputs, outputs[-1])

    def orderings(self) -> dict[str, Callable[[], Buffers]]:
        """Ways to make inputs on which the time may differ from that on random ones."""
        return {}

    def check(self, inputs: Buffers, output: torch.Tensor) -> None:
        expected, typical = self.reference(inputs)
        output = output.reshape(expected.shape)
        if typical is None:
            if not ((output == expected) | (output.isnan() & expected.isnan())).all():
                raise WrongResultError("an output is not the exact answer")
            return
        error = ((output.double() - expected).abs() / (expected.abs() + typical)).max().item()
        if not error <= TOLERANCES[self.output_dtype]:
            raise WrongResultError(f"relative error {error:.2e}")

    @abstractmethod
    def hard_inputs(self, variant: int) -> Buffers:
        """Inputs on which a dropped edge, a narrow accumulator or a missing mask shows."""

    @abstractmethod
    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, torch.Tensor | float | None]:
        """The answer in float64 and the size of a typical element; None for the size where it must be exact."""

    @abstractmethod
    def peers(self, compiled: bool) -> dict[str, Call]:
        """The peers whose answers are checked. `compiled` adds those that need torch.compile."""

    def unchecked_peers(self) -> dict[str, Call]:
        """Peers that write their answers in a layout of their own, and so are only timed."""
        return {}

    def recorded_peers_us(self) -> dict[str, float]:
        """The times of peers that cannot be called from here, if they were recorded on this kind of GPU."""
        return {}
