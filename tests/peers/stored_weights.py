"""Random weights in each `weight_format`, and their values by a decoder that shares nothing with splitplan's."""

import torch
from workload import Buffers, Problem

E2M1 = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
BLOCK = 128


class StoredWeights:
    def __init__(self, problem: Problem, dtype: torch.dtype) -> None:
        self.format: str = problem.get("weight_format", "none")
        self.dtype, self.n, self.k = dtype, problem["n"], problem["k"]
        groups = {"fp8_block": BLOCK, "int4": problem.get("group_size", 128), "mxfp4": 32, "nvfp4": 16}
        self.group = int(groups.get(self.format) or self.k)
        self.factor: float = problem.get("weight_scale", 1.0)
        self.e2m1 = torch.tensor([*E2M1, *(-value for value in E2M1)], device="cuda")
        self.matrix_bytes = sum(tensor.nbytes for tensor in self.draw())

    def draw(self, *leading: int) -> Buffers:
        """w, and then any scales. The weights' root mean square is near 1."""
        shape = [*leading, self.n, self.k]
        if self.format == "none":
            return (torch.randn(shape, dtype=self.dtype, device="cuda"),)
        rows = -(-self.n // BLOCK) if self.format == "fp8_block" else self.n
        scales = torch.empty([*leading, rows, -(-self.k // self.group)], device="cuda").uniform_(0.5, 1.5)
        if self.format.startswith("fp8"):
            return torch.randn(shape, dtype=self.dtype, device="cuda").to(torch.float8_e4m3fn), scales
        if self.format == "int8":
            return torch.randint(-128, 128, shape, dtype=torch.int8, device="cuda"), scales / 64
        w = torch.randint(0, 256, [*leading, self.n, self.k // 2], dtype=torch.uint8, device="cuda")
        if self.format == "mxfp4":
            return w, torch.randint_like(scales, 124, 127, dtype=torch.uint8)
        return w, (scales / 4).to(self.dtype if self.format == "int4" else torch.float8_e4m3fn)

    def decode(self, stored: Buffers, dtype: torch.dtype) -> torch.Tensor:
        """Of one matrix."""
        if self.format == "none":
            return stored[0].to(dtype)
        w, scales = stored
        if w.dtype == torch.uint8:
            codes = torch.stack((w % 16, w // 16), dim=-1).reshape(self.n, self.k).int()
            w = codes - 8 if self.format == "int4" else self.e2m1[codes]
        factors = 2 ** (scales.float() - 127) if self.format == "mxfp4" else scales.float() * self.factor
        if self.format == "fp8_block":
            factors = factors.repeat_interleave(BLOCK, dim=0)[: self.n]
        return w.to(dtype) * factors.to(dtype).repeat_interleave(self.group, dim=1)[:, : self.k]
