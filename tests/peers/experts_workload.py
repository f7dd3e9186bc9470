"""Products on a mixture's experts. The peer gets 16-bit weights and rows sorted by expert, outside the timed span."""

import math
from collections.abc import Callable

import torch
from stored_weights import StoredWeights
from torch.nn.functional import linear
from workload import Buffers, Call, Problem, Workload


class Experts(Workload):
    family = "experts"
    ops = ("gemm",)

    @classmethod
    def takes(cls, problem: Problem) -> bool:
        return "experts" in problem

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        m, self.n, self.k = problem["m"], problem["n"], problem["k"]
        self.experts, top_k = problem["experts"], problem["top_k"]
        self.weights = StoredWeights(problem, self.dtype)
        self.x_shape = [m, top_k if problem.get("x_per_expert") else 1, self.k]
        self.output_shape = [m, top_k, self.n]
        generator = torch.Generator().manual_seed(1)
        choices = [torch.randperm(self.experts, generator=generator)[:top_k] for _ in range(m)]
        self.ids = torch.stack(choices).to("cuda", torch.int32)
        sorted_ids, self.order = self.ids.flatten().sort(stable=True)
        self.ends = torch.searchsorted(sorted_ids, torch.arange(self.experts, device="cuda"), right=True).int()
        activations = (math.prod(self.x_shape) + math.prod(self.output_shape)) * self.dtype.itemsize
        self.bytes_moved = len(set(sorted_ids.tolist())) * self.weights.matrix_bytes + activations
        self.bytes_held = self.experts * (self.weights.matrix_bytes + self.n * self.k * self.dtype.itemsize)
        self.sorted: dict[int, Buffers] = {}

    def draw(self, ids: torch.Tensor) -> Buffers:
        return torch.randn(self.x_shape, dtype=self.dtype, device="cuda"), *self.weights.draw(self.experts), ids.clone()

    def rows_of(self, x: torch.Tensor) -> torch.Tensor:
        return x.expand(*self.ids.shape, self.k).reshape(-1, self.k)

    def matrix_of(self, inputs: Buffers, expert: int, dtype: torch.dtype) -> torch.Tensor:
        return self.weights.decode(tuple(tensor[expert] for tensor in inputs[1:-1]), dtype)

    def random_inputs(self) -> Buffers:
        inputs = self.draw(self.ids)
        w = torch.stack([self.matrix_of(inputs, expert, self.dtype) for expert in range(self.experts)])
        self.sorted[inputs[0].data_ptr()] = (self.rows_of(inputs[0])[self.order], w.mT)
        return inputs

    def same_choices(self) -> Buffers:
        return self.draw(self.ids[0].repeat(len(self.ids), 1))

    def hard_inputs(self, variant: int) -> Buffers:
        """Every token chooses alike, or half of the ids name no expert."""
        return self.same_choices() if variant % 2 else self.draw(2 * self.ids - self.experts // 2)

    def orderings(self) -> dict[str, Callable[[], Buffers]]:
        return {"same-choices": self.same_choices}

    def in_call_order(self, buffers: Buffers) -> Buffers:
        return *buffers[:2], buffers[-1], *buffers[2:-1]

    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, float]:
        rows, ids = self.rows_of(inputs[0]).double(), inputs[-1].flatten()
        y = rows.new_zeros(len(ids), self.n)
        for expert in set(ids.tolist()) & set(range(self.experts)):
            y[ids == expert] = linear(rows[ids == expert], self.matrix_of(inputs, expert, torch.float64))
        return y, 2 * math.sqrt(self.k)

    def peers(self, compiled: bool) -> dict[str, Call]:
        return {}

    def unchecked_peers(self) -> dict[str, Call]:
        return {"grouped-mm": lambda inputs: torch._grouped_mm(*self.sorted[inputs[0].data_ptr()], offs=self.ends)}
