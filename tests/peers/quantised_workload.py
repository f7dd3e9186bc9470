"""Products on quantised weights. Each peer gets its operands in its own layout, outside the timed span."""

import json
import math
from collections.abc import Callable
from pathlib import Path

import torch
from stored_weights import StoredWeights
from torch.nn.functional import linear, pad
from workload import Buffers, Call, Problem, Workload

FP8 = torch.float8_e4m3fn


class Quantised(Workload):
    family = "quantised"
    ops = ("gemm",)

    @classmethod
    def takes(cls, problem: Problem) -> bool:
        return "weight_format" in problem and "experts" not in problem

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.m, self.n, self.k = problem["m"], problem["n"], problem["k"]
        self.weights = StoredWeights(problem, self.dtype)
        self.output_shape = [self.m, self.n]
        self.bytes_moved = self.weights.matrix_bytes + self.m * (self.k + self.n) * self.dtype.itemsize
        self.repacked: dict[int, dict[str, Buffers]] = {}

    def hard_inputs(self, variant: int) -> Buffers:
        """One end of K outweighs the rest."""
        x = torch.randn(self.m, self.k, dtype=self.dtype, device="cuda")
        x[:, -1 if variant % 2 else 0] *= math.sqrt(self.k)
        return x, *self.weights.draw()

    def random_inputs(self) -> Buffers:
        """x holds values of fp8, since PyTorch's fp8 product takes no others."""
        x = torch.randn(self.m, self.k, device="cuda").to(FP8).to(self.dtype)
        w, scales = self.weights.draw()
        self.repacked[w.data_ptr()] = self.repack(x, w, scales)
        return x, w, scales

    def repack(self, x: torch.Tensor, w: torch.Tensor, scales: torch.Tensor) -> dict[str, Buffers]:
        operands: dict[str, Buffers] = {"cublas-16-bit": (x, self.weights.decode((w, scales), self.dtype))}
        if self.weights.format == "fp8":
            operands["scaled-mm"] = (x.to(FP8), w.T, scales.new_ones(self.m, 1), scales.reshape(1, self.n))
        elif self.weights.format == "fp8_block":
            x = pad(x, (0, 0, 0, -self.m % 4))
            operands["scaled-mm"] = (x.to(FP8), w.T, scales.new_ones(scales.shape[1], len(x)).T, scales.T)
        elif self.weights.format == "int4":
            tiles = torch.ops.aten._convert_weight_to_int4pack(w % 16 * 16 + w // 16, 8)
            operands["tinygemm"] = (x, tiles, pad(scales.T[..., None], (0, 1)).contiguous())
        return operands

    def in_call_order(self, buffers: Buffers) -> Buffers:
        x, w, scales, y = buffers
        return x, w, y, scales

    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, float]:
        return linear(inputs[0].double(), self.weights.decode(inputs[1:], torch.float64)), 2 * math.sqrt(self.k)

    def peers(self, compiled: bool) -> dict[str, Call]:
        calls: dict[str, Callable[..., torch.Tensor]] = {
            "cublas-16-bit": linear,
            "scaled-mm": lambda *operands: torch._scaled_mm(*operands, out_dtype=self.dtype)[: self.m],
            "tinygemm": lambda x, w, scales: torch.ops.aten._weight_int4pack_mm(x, w, self.weights.group, scales),
        }

        def on_repacked(name: str) -> Call:
            return lambda inputs: calls[name](*self.repacked[inputs[1].data_ptr()][name])

        def decode_and_sum(inputs: Buffers) -> torch.Tensor:
            return (self.weights.decode(inputs[1:], torch.float32) * inputs[0]).sum(dim=1).to(self.dtype)

        peers = {name: on_repacked(name) for name in next(iter(self.repacked.values()))}
        if compiled and self.m == 1:
            options = {"coordinate_descent_tuning": True}
            peers["inductor-sum"] = torch.compile(decode_and_sum, dynamic=False, options=options)
        return peers

    def recorded_peers_us(self) -> dict[str, float]:
        recorded = json.loads(Path(__file__).with_name("marlin.json").read_text())
        time = (
            recorded["time_us"].get(self.problem["name"]) if recorded["gpu"] == torch.cuda.get_device_name() else None
        )
        return {"marlin": time} if time else {}
