"""Reductions, against PyTorch, torch.compile and CUB."""

import math

import torch
from native import cub_rows
from workload import Buffers, Call, Problem, Workload

VALUE_OPS = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}
POSITION_OPS = {"argmax": torch.argmax, "argmin": torch.argmin}


class Reduce(Workload):
    family = "reduce"
    ops = (*VALUE_OPS, *POSITION_OPS)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.op, self.axes, self.shape = problem["op"], problem["axes"], problem["shape"]
        self.adds = self.op in ("sum", "mean")
        self.length = math.prod(self.shape[axis] for axis in self.axes)
        self.input_shapes = [self.shape]
        self.output_shape = [size for axis, size in enumerate(self.shape) if axis not in self.axes]
        self.outputs = math.prod(self.output_shape)
        if self.op in POSITION_OPS or (self.adds and not self.dtype.is_floating_point):
            self.output_dtype = torch.int64
        self.bytes_moved = self.outputs * (self.length * self.dtype.itemsize + self.output_dtype.itemsize)

    def hard_inputs(self, variant: int) -> Buffers:
        (data,) = self.random_inputs()
        first, last = (
            tuple(end if axis in self.axes else slice(None) for axis in range(data.dim())) for end in (0, -1)
        )
        if self.adds and self.dtype.is_floating_point:
            data[first] = data[last] = 2 * math.sqrt(self.length)
        elif self.adds:
            data.random_(0, torch.iinfo(self.dtype).max)
        else:
            # The winner is the last element, or ties with the first, or is NaN.
            winners = torch.randint(101, 127, data[last].shape, device="cuda")
            data[last] = -winners if self.op.endswith("min") else winners
            if variant % 3 == 1:
                data[first] = data[last].clone()
            elif variant % 3 == 2 and self.dtype.is_floating_point:
                data[last] = math.nan
        return (data,)

    def eager(self, inputs: Buffers) -> torch.Tensor:
        if self.op in POSITION_OPS:
            return POSITION_OPS[self.op](inputs[0], self.axes[0])
        return VALUE_OPS[self.op](inputs[0], self.axes)

    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, float | None]:
        if not (self.adds and self.dtype.is_floating_point):
            return self.eager(inputs), None
        return self.eager((inputs[0].double(),)), math.sqrt(self.length) / (self.length if self.op == "mean" else 1)

    def peers(self, compiled: bool) -> dict[str, Call]:
        peers: dict[str, Call] = {"torch": self.eager}
        if compiled:
            peers["inductor"] = torch.compile(self.eager, dynamic=False, mode="max-autotune-no-cudagraphs")
        return peers

    def unchecked_peers(self) -> dict[str, Call]:
        trailing = self.axes == list(range(len(self.output_shape), len(self.shape)))
        call = cub_rows(self.op, self.problem["dtype"], self.outputs, self.length) if trailing else None
        return {"cub": call} if call else {}
