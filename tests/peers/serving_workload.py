"""Attention as engines run it: paged, several tokens, 8-bit and latent caches, sinks.

PyTorch has no paged attention, so those problems are compared with times that were recorded for other libraries.
"""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from workload import Buffers, Call, Problem, Workload, WrongResultError

OPTIONS = {"q_len", "kv_dtype", "v_head_dim", "latent", "sinks", "page_size", "device_lengths"}
RECORDED = Path(__file__).with_name("attention_libraries.json")

# Peers that are made of products round their scores to 16 bits.
PEER_TOLERANCE = 0.1


class Serving(Workload):
    """Its inputs are q, the caches, and then whichever of the lengths, the block table and the sinks it has."""

    ops = ("attention",)

    @classmethod
    def takes(cls, problem: Problem) -> bool:
        return super().takes(problem) and bool(OPTIONS & problem.keys())

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.family = problem["name"].split("/")[0]
        batch, heads, dim, capacity = (problem[key] for key in ("batch", "heads", "head_dim", "kv_len"))
        self.kv_heads, self.tokens = problem["kv_heads"], problem.get("q_len", 1)
        self.value_dim = problem.get("v_head_dim", dim)
        self.page_size = problem.get("page_size")
        self.lengths = problem.get("kv_lens", [capacity] * batch)
        self.cache_dtype = torch.float8_e4m3fn if "kv_dtype" in problem else self.dtype
        self.scale = problem.get("scale", dim**-0.5) * problem.get("k_scale", 1)

        self.pages = problem.get("pages", batch * math.ceil(capacity / (self.page_size or 1)))
        rows = [self.pages, self.page_size, self.kv_heads] if self.page_size else [batch, self.kv_heads, capacity]
        widths = [dim] if problem.get("latent") else [dim, self.value_dim]
        self.input_shapes = [[batch, self.tokens, heads, dim], *([*rows, width] for width in widths)]
        self.output_shape = [batch, self.tokens, heads, self.value_dim]
        self.bytes_moved = sum(self.lengths) * self.kv_heads * sum(widths) * self.cache_dtype.itemsize
        self.bytes_moved += batch * self.tokens * heads * (dim + self.value_dim) * self.dtype.itemsize
        self.wide_copies: dict[int, Buffers] = {}

    def random_inputs(self) -> Buffers:
        inputs = self.fresh_inputs()
        if self.cache_dtype != self.dtype and self.has_torch_peers():
            self.wide_copies[inputs[1].data_ptr()] = tuple(
                cache.to(self.dtype) for cache in inputs[1 : len(self.input_shapes)]
            )
        return inputs

    def fresh_inputs(self) -> Buffers:
        q, *caches = super().random_inputs()
        inputs = [q, *(cache.to(self.cache_dtype) for cache in caches)]
        if self.problem.get("device_lengths"):
            inputs.append(torch.tensor(self.lengths, dtype=torch.int32, device="cuda"))
        if self.page_size:
            batch, width = len(self.lengths), math.ceil(self.problem["kv_len"] / self.page_size)
            shuffled = torch.randperm(self.pages, dtype=torch.int32, device="cuda")
            inputs.append(shuffled[: batch * width].view(batch, width).clone())
        if self.problem.get("sinks"):
            inputs.append(math.log(max(self.lengths)) + torch.randn(self.problem["heads"], device="cuda"))
        return tuple(inputs)

    def in_call_order(self, buffers: Buffers) -> Buffers:
        tensors = len(self.input_shapes)
        return (*buffers[:tensors], buffers[-1], *buffers[tensors:-1])

    def live_rows(self, inputs: Buffers, sequence: int) -> Callable[[torch.Tensor], torch.Tensor]:
        """Gathers a sequence's keys from a cache, as [kv_heads, length, width]."""
        length = self.lengths[sequence]
        if not self.page_size:
            return lambda cache: cache[sequence, :, :length]
        pages = inputs[-2 if self.problem.get("sinks") else -1][sequence]
        return lambda cache: cache.view(torch.uint8)[pages].view(cache.dtype).flatten(0, 1)[:length].transpose(0, 1)

    def hard_inputs(self, variant: int) -> Buffers:
        """NaN wherever no key is live, and in every second variant scores so large that a few keys decide."""
        inputs = self.fresh_inputs()
        caches = inputs[1 : len(self.input_shapes)]
        rows = caches[0].shape[:-1]
        numbers = torch.arange(math.prod(rows), device="cuda").view(*rows, 1)
        dead = torch.ones(math.prod(rows), dtype=torch.bool, device="cuda")
        for sequence in range(len(self.lengths)):
            dead[self.live_rows(inputs, sequence)(numbers).flatten()] = False
        for cache in caches:
            cache.view(torch.uint8).masked_fill_(dead.view(*rows, 1), 0xFF)
        return (16 * inputs[0] if variant % 2 else inputs[0], *inputs[1:])

    def fold(self, q: torch.Tensor) -> torch.Tensor:
        """From [..., tokens, heads, width] to the rows of each KV head."""
        return q.unflatten(-2, (self.kv_heads, -1)).transpose(-4, -3).flatten(-3, -2)

    def unfold(self, rows: torch.Tensor) -> torch.Tensor:
        output = rows.unflatten(-2, (self.tokens, -1)).transpose(-4, -3).flatten(-3, -2)
        return output * self.problem["v_scale"] if "v_scale" in self.problem else output

    def by_products(self, q: torch.Tensor, caches: Buffers, sinks: torch.Tensor) -> torch.Tensor:
        """For one sequence, or for a batch of full ones. Every token must see a key."""
        scores = self.fold(q) @ caches[0].mT
        scores = scores.to(torch.promote_types(scores.dtype, torch.float32)) * self.scale
        rows, length = scores.shape[-2:]
        if self.tokens > 1:
            own_key = length - self.tokens + torch.arange(rows, device="cuda") // (rows // self.tokens)
            scores = scores.masked_fill(torch.arange(length, device="cuda") > own_key[:, None], -math.inf)
        total = scores.logsumexp(-1, keepdim=True)
        if self.problem.get("sinks"):
            total = total.logaddexp(self.fold(sinks.expand(self.tokens, -1)[..., None]))
        return self.unfold((scores - total).exp().to(q.dtype) @ caches[-1][..., : self.value_dim])

    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = []
        for sequence, q in enumerate(inputs[0]):
            gather = self.live_rows(inputs, sequence)
            caches = tuple(gather(cache).double() for cache in inputs[1 : len(self.input_shapes)])
            outputs.append(self.by_products(q.double(), caches, inputs[-1].double()))
        expected = torch.stack(outputs)
        return expected, 2 * expected.square().mean(-1, keepdim=True).sqrt()

    def check_outputs(self, inputs: Buffers, outputs: Buffers) -> None:
        super().check(inputs, outputs[0])

    def check(self, inputs: Buffers, output: torch.Tensor) -> None:
        expected, typical = self.reference(inputs)
        if not ((output - expected).abs() <= PEER_TOLERANCE * (expected.abs() + typical)).all():
            raise WrongResultError("an output is far from the answer")

    def wide_caches(self, inputs: Buffers) -> Buffers:
        """PyTorch has no attention over 8-bit caches, so its peers read a 16-bit copy."""
        return self.wide_copies.get(inputs[1].data_ptr(), inputs[1 : len(self.input_shapes)])

    def has_torch_peers(self) -> bool:
        return not self.page_size and "kv_lens" not in self.problem

    def peers(self, compiled: bool) -> dict[str, Call]:
        def call(function: Callable[..., torch.Tensor], inputs: Buffers) -> torch.Tensor:
            return function(inputs[0], self.wide_caches(inputs), inputs[-1])

        if not self.has_torch_peers():
            return {}
        peers: dict[str, Call] = {"products": partial(call, self.by_products)}
        if compiled:
            peers["inductor"] = partial(call, torch.compile(self.by_products, dynamic=False))
        return peers

    def unchecked_peers(self) -> dict[str, Call]:
        """They are given no mask and no sinks, which favours them."""

        def call(backend: SDPBackend, inputs: Buffers) -> torch.Tensor:
            k, v = self.wide_caches(inputs)
            with sdpa_kernel(backend):
                return self.unfold(scaled_dot_product_attention(self.fold(inputs[0]), k, v, scale=self.scale))

        if not self.has_torch_peers() or self.problem.get("latent") or self.problem["head_dim"] > 256:
            return {}
        return {"cudnn": partial(call, SDPBackend.CUDNN_ATTENTION), "flash2": partial(call, SDPBackend.FLASH_ATTENTION)}

    def recorded_peers_us(self) -> dict[str, float]:
        recorded = json.loads(RECORDED.read_text())
        same_gpu = recorded["gpu"] == torch.cuda.get_device_name()
        return dict(recorded["times_us"].get(self.problem["name"], {})) if same_gpu else {}
