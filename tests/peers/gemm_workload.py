"""Skinny matrix products, against cuBLAS and Inductor."""

import math

import torch
from torch.nn.functional import linear
from workload import Buffers, Call, Problem, Workload


def multiply(inputs: Buffers) -> torch.Tensor:
    return linear(*inputs)


class Gemm(Workload):
    family = "gemm"
    ops = ("gemm",)

    @classmethod
    def takes(cls, problem: Problem) -> bool:
        return problem["op"] == "gemm" and not {"weight_format", "experts"} & problem.keys()

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.m, self.n, self.k = problem["m"], problem["n"], problem["k"]
        self.input_shapes = [[self.m, self.k], [self.n, self.k]]
        self.output_shape = [self.m, self.n]
        self.bytes_moved = ((self.m + self.n) * self.k + self.m * self.n) * self.dtype.itemsize

    def hard_inputs(self, variant: int) -> Buffers:
        """One end of K outweighs the rest."""
        x, w = self.random_inputs()
        x[:, -1 if variant % 2 else 0] *= math.sqrt(self.k)
        return x, w

    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, float]:
        return multiply(tuple(each.double() for each in inputs)), math.sqrt(self.k)

    def peers(self, compiled: bool) -> dict[str, Call]:
        peers: dict[str, Call] = {"cublas": multiply}
        if compiled:
            peers["inductor"] = torch.compile(multiply, dynamic=False, mode="max-autotune-no-cudagraphs")
        if compiled and self.m == 1:  # With this option Inductor makes a tuned reduction of a product with one row.
            options = {"coordinate_descent_tuning": True}
            peers["inductor-sum"] = torch.compile(lambda inputs: linear(*inputs), dynamic=False, options=options)
        return peers
