"""Decoding attention, against cuDNN, FlashAttention 2 and FlexAttention."""

import math
from functools import partial

import torch
from serving_workload import Serving
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention
from workload import Buffers, Call, Problem, Workload

CUDNN = SDPBackend.CUDNN_ATTENTION
FLASH = SDPBackend.FLASH_ATTENTION


def attend(backend: SDPBackend, inputs: Buffers, mask: torch.Tensor | None = None) -> torch.Tensor:
    with sdpa_kernel(backend):
        return scaled_dot_product_attention(*inputs, attn_mask=mask, enable_gqa=True)


class Attention(Workload):
    family = "attention"
    ops = ("attention",)

    @classmethod
    def takes(cls, problem: Problem) -> bool:
        return super().takes(problem) and not Serving.takes(problem)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.batch, self.kv_heads, self.capacity = problem["batch"], problem["kv_heads"], problem["kv_len"]
        self.head_dim = problem["head_dim"]
        self.ragged = "kv_lens" in problem
        self.lengths = problem.get("kv_lens", [self.capacity] * self.batch)
        self.output_shape = [self.batch, problem["heads"], 1, self.head_dim]
        cache_shape = [self.batch, self.kv_heads, self.capacity, self.head_dim]
        self.input_shapes = [self.output_shape, cache_shape, cache_shape]
        rows = sum(self.lengths) * self.kv_heads + self.batch * problem["heads"]
        self.bytes_moved = 2 * rows * self.head_dim * self.dtype.itemsize

    def hard_inputs(self, variant: int) -> Buffers:
        """NaN past each live length, and in every second variant scores so large that a few keys decide."""
        q, k, v = self.random_inputs()
        for sequence, length in enumerate(self.lengths):
            k[sequence, :, length:] = v[sequence, :, length:] = math.nan
        return 32 * q if variant % 2 else q, k, v

    def live_sequences(self, inputs: Buffers) -> list[Buffers]:
        """Each sequence as a batch of one, cut to its live keys."""
        sequences = zip(*inputs, self.lengths, strict=True)
        return [(q[None], k[None, :, :length], v[None, :, :length]) for q, k, v, length in sequences]

    def reference(self, inputs: Buffers) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = []
        for q, k, v in self.live_sequences(inputs):
            scores = q.double().view(1, self.kv_heads, -1, self.head_dim) @ k.double().mT / math.sqrt(self.head_dim)
            outputs.append((scores.softmax(-1) @ v.double()).view(q.shape))
        expected = torch.cat(outputs)
        return expected, 2 * expected.square().mean(-1, keepdim=True).sqrt()

    def one_call_each(self, backend: SDPBackend, inputs: Buffers) -> torch.Tensor:
        # cuDNN does not take a single key.
        sequences = self.live_sequences(inputs)
        return torch.cat([attend(backend if each[1].shape[2] > 1 else FLASH, each) for each in sequences])

    def flash_with_lengths(self, lengths: torch.Tensor) -> Call:
        """FlashAttention's variable-length call, to which each KV head is a sequence, so the cache needs no copy."""
        query_starts = torch.arange(self.batch * self.kv_heads + 1, dtype=torch.int32, device="cuda")
        key_starts = query_starts * self.capacity
        used = lengths.int().repeat_interleave(self.kv_heads)

        def call(inputs: Buffers) -> torch.Tensor:
            q = inputs[0].view(self.batch * self.kv_heads, -1, self.head_dim)
            k, v = (cache.view(-1, 1, self.head_dim) for cache in inputs[1:])
            return torch.ops.aten._flash_attention_forward(
                q, k, v, query_starts, key_starts, 1, max(self.lengths), 0.0, False, False, seqused_k=used
            )[0]

        return call

    def flex(self, lengths: torch.Tensor) -> Call:
        def is_live(sequence: torch.Tensor, _head: object, _query: object, key: torch.Tensor) -> torch.Tensor:
            return key < lengths[sequence]

        blocks = create_block_mask(is_live, self.batch, None, 1, self.capacity) if self.ragged else None
        compiled = torch.compile(flex_attention, dynamic=False)
        return lambda inputs: compiled(*inputs, block_mask=blocks, enable_gqa=True)

    def peers(self, compiled: bool) -> dict[str, Call]:
        lengths = torch.tensor(self.lengths, device="cuda")
        peers: dict[str, Call] = {"cudnn": partial(attend, CUDNN), "flash2": partial(attend, FLASH)}
        if self.ragged:
            live = torch.arange(self.capacity, device="cuda") < lengths[:, None]
            peers = {
                "cudnn": partial(attend, CUDNN, mask=live[:, None, None]),
                "flash2": self.flash_with_lengths(lengths),
                "cudnn-each": partial(self.one_call_each, CUDNN),
                "flash2-each": partial(self.one_call_each, FLASH),
            }
        if compiled:
            peers["flex"] = self.flex(lengths)
        return peers
