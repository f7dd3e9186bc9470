"""A Llama-style decoder in PyTorch, whose projections, attention and choice of token can be swapped for splitplan's."""

from dataclasses import dataclass

import torch
from target import make_op
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Config:
    batch: int
    width: int
    heads: int
    kv_heads: int
    head_dim: int
    inner: int
    vocabulary: int
    capacity: int
    layers: int


class Attention(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
        live = torch.arange(k.shape[2], device=k.device) < lengths[:, None, None, None]
        return functional.scaled_dot_product_attention(q[:, :, None], k, v, live, enable_gqa=True)[:, :, 0]


class Greedy(nn.Module):
    def forward(self, logits: Tensor) -> Tensor:
        return logits.argmax(-1)


def rotate(heads: Tensor, positions: Tensor) -> Tensor:
    first, second = heads.float().chunk(2, -1)
    half = first.shape[-1]
    angles = positions[:, None, None] * 10000 ** -(torch.arange(half, device=heads.device) / half)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1).to(heads.dtype)


class Layer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.attention_norm = nn.RMSNorm(config.width, eps=1e-5)
        self.qkv = nn.Linear(config.width, (config.heads + 2 * config.kv_heads) * config.head_dim, bias=False)
        self.attention = Attention()
        self.out = nn.Linear(config.heads * config.head_dim, config.width, bias=False)
        self.mlp_norm = nn.RMSNorm(config.width, eps=1e-5)
        self.gate_up = nn.Linear(config.width, 2 * config.inner, bias=False)
        self.down = nn.Linear(config.inner, config.width, bias=False)
        for cache in ("keys", "values"):  # As a prompt would leave them.
            self.register_buffer(cache, torch.randn(config.batch, config.kv_heads, config.capacity, config.head_dim))

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        config = self.config
        heads = self.qkv(self.attention_norm(x)).unflatten(1, (-1, config.head_dim))
        q, k, v = heads.split([config.heads, config.kv_heads, config.kv_heads], 1)
        sequences = torch.arange(config.batch, device=x.device)
        self.keys[sequences, :, positions] = rotate(k, positions)
        self.values[sequences, :, positions] = v
        x = x + self.out(self.attention(rotate(q, positions), self.keys, self.values, positions.int() + 1).flatten(1))
        gate, up = self.gate_up(self.mlp_norm(x)).chunk(2, -1)
        return x + self.down(functional.silu(gate) * up)


class Decoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocabulary, config.width)
        nn.init.normal_(self.embedding.weight, std=0.02)  # Small, so that the layers decide the logits.
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.norm = nn.RMSNorm(config.width, eps=1e-5)
        self.head = nn.Linear(config.width, config.vocabulary, bias=False)
        self.pick = Greedy()

    def forward(self, tokens: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """One step's logits, and the tokens that they choose."""
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x, positions)
        logits = self.head(self.norm(x))
        return logits, self.pick(logits)


class SplitLinear(nn.Module):
    def __init__(self, weight: Tensor, rows: int) -> None:
        super().__init__()
        self.weight = weight
        self.op = make_op(op="gemm", m=rows, n=weight.shape[0], k=weight.shape[1], dtype=weight.dtype)

    def forward(self, x: Tensor) -> Tensor:
        y = x.new_empty(x.shape[0], self.weight.shape[0])
        self.op(x, self.weight, y)
        return y


class SplitAttention(nn.Module):
    def __init__(self, config: Config, dtype: torch.dtype) -> None:
        super().__init__()
        sizes = {name: getattr(config, name) for name in ("batch", "heads", "kv_heads", "head_dim")}
        self.op = make_op(op="attention", kv_len=config.capacity, dtype=dtype, device_lengths=True, **sizes)

    def forward(self, q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
        output = torch.empty_like(q)
        self.op(q, k, v, output, lengths)
        return output


class SplitGreedy(nn.Module):
    def __init__(self, config: Config, dtype: torch.dtype) -> None:
        super().__init__()
        self.op = make_op(op="argmax", shape=(config.batch, config.vocabulary), axes=1, dtype=dtype)

    def forward(self, logits: Tensor) -> Tensor:
        tokens = logits.new_empty(logits.shape[0], dtype=torch.int64)
        self.op(logits, tokens)
        return tokens


def swap_in_splitplan(model: Decoder) -> Decoder:
    config, dtype = model.config, model.head.weight.dtype
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, SplitLinear(child.weight, config.batch))
            elif isinstance(child, Attention):
                setattr(parent, name, SplitAttention(config, dtype))
            elif isinstance(child, Greedy):
                setattr(parent, name, SplitGreedy(config, dtype))
    return model
