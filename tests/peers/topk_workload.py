"""Top-k, against PyTorch and FlashInfer's recorded times, on rows in no order and on sorted, equal and tied ones."""

import json
import math
from collections.abc import Callable
from pathlib import Path

import torch
from workload import Buffers, Call, Problem, Workload, WrongResultError


class TopK(Workload):
    family = "topk"
    ops = ("topk",)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        (self.axis,) = problem.get("axes", [-1])
        self.k, self.largest = problem["k"], not problem.get("smallest", False)
        self.input_shapes = [problem["shape"]]
        self.output_shape = list(problem["shape"])
        self.output_shape[self.axis] = self.k
        elements, results = math.prod(problem["shape"]), math.prod(self.output_shape)
        self.bytes_moved = (elements + results) * self.dtype.itemsize + results * torch.int64.itemsize

    def poisoned_outputs(self) -> Buffers:
        return self.poisoned_output(), torch.full(self.output_shape, -1, device="cuda")

    def orderings(self) -> dict[str, Callable[[], Buffers]]:
        def of_random(arrange: Callable[[torch.Tensor], torch.Tensor]) -> Callable[[], Buffers]:
            return lambda: (arrange(self.random_inputs()[0]).contiguous(),)

        return {
            "sorted": of_random(lambda data: data.sort(self.axis).values),
            "reversed": of_random(lambda data: data.sort(self.axis, descending=True).values),
            "equal": of_random(torch.ones_like),
            "tied": of_random(lambda data: data.round() if self.dtype.is_floating_point else data // 50),
        }

    def hard_inputs(self, variant: int) -> Buffers:
        makers = list(self.orderings().values())
        return makers[variant % len(makers)]()

    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, None]:
        """The values. PyTorch's indices are not compared, since it may give a tie to any of them."""
        return inputs[0].gather(self.axis, self.positions(inputs[0])), None

    def positions(self, data: torch.Tensor) -> torch.Tensor:
        without_negative_zeros = data + 0
        order = without_negative_zeros.sort(dim=self.axis, descending=self.largest, stable=True).indices
        return order.narrow(self.axis, 0, self.k)

    def check_outputs(self, inputs: Buffers, outputs: Buffers) -> None:
        values, indices = outputs
        if not torch.equal(indices, self.positions(inputs[0])):
            raise WrongResultError("the indices are not those of a stable sort")
        self.check(inputs, values)

    def peers(self, compiled: bool) -> dict[str, Call]:
        return {"torch": lambda inputs: inputs[0].topk(self.k, self.axis, self.largest).values}

    def recorded_peers_us(self) -> dict[str, float]:
        recorded = json.loads(Path(__file__).with_name("topk_flashinfer.json").read_text())
        times = recorded["time_us"] if recorded["gpu"] == torch.cuda.get_device_name() else {}
        return {"flashinfer": times[self.problem["name"]]} if self.problem["name"] in times else {}
