#!/usr/bin/env python3
"""Greedy sampling from PyTorch, after `pip install`. With no GPU it runs on the emulator."""

import torch

import splitplan

device, backend = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", "emulator")
logits = torch.randn(8, 151936, dtype=torch.bfloat16, device=device)
tokens = torch.empty(8, dtype=torch.int64, device=device)

pick = splitplan.Op(op="argmax", shape=logits.shape, axes=-1, dtype=logits.dtype, backend=backend)
pick(logits, tokens)
assert torch.equal(tokens, logits.argmax(-1))

if device == "cuda":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        pick(logits, tokens)
    logits.normal_()
    graph.replay()
    assert torch.equal(tokens, logits.argmax(-1))

print("tokens:", tokens.tolist())
