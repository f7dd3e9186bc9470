#!/usr/bin/env python3
"""How near the untuned plans come to the best ones, on seeded random problems.

regret.py problems | splitplan tune --problems - --candidates 24 > tuned.jsonl
regret.py table < tuned.jsonl
"""

import argparse
import json
import math
import random
import sys
from statistics import geometric_mean, median, quantiles
from typing import Any

Json = dict[str, Any]

BYTES = {"u8": 1, "f16": 2, "bf16": 2, "i32": 4, "f32": 4, "f64": 8}
WEIGHT_BYTES = {"fp8": 1, "int8": 1, "fp8_block": 1, "int4": 0.5, "mxfp4": 0.5, "nvfp4": 0.5}
LEAST_BYTES, MOST_BYTES = 256 << 10, 256 << 20
KINDS = ("reduction", "attention", "gemm", "serving", "quantised", "experts")


class Problems(random.Random):
    """Each method gives a problem and about the bytes of its inputs."""

    def size(self, least: int, most: int) -> int:
        return int(math.exp(self.uniform(math.log(least), math.log(most + 1))))

    def reduction(self) -> tuple[Json, int]:
        shape = [self.size(2, 1 << 22) for _ in range(self.randint(1, 3))]
        axes = sorted(self.sample(range(len(shape)), self.randint(1, max(1, len(shape) - 1))))
        op = self.choice(["sum", "mean", "max", "min", "argmax", "argmin"])
        dtype = self.choice(list(BYTES))
        return {"op": op, "shape": shape, "axes": axes, "dtype": dtype}, math.prod(shape) * BYTES[dtype]

    def attention(self) -> tuple[Json, int]:
        kv_heads, head_dim = self.choice([1, 2, 4, 8, 8, 16]), self.choice([64, 96, 128, 128, 256])
        batch, capacity = self.size(1, 64), self.size(128, 1 << 17)
        problem = {"op": "attention", "batch": batch, "heads": kv_heads * self.randint(1, 8), "kv_heads": kv_heads}
        problem |= {"head_dim": head_dim, "kv_len": capacity, "dtype": self.choice(["f16", "bf16"])}
        if batch > 1 and self.random() < 1 / 3:
            problem["kv_lens"] = [self.size(1 + capacity // 32, capacity) for _ in range(batch)]
        return problem, 4 * batch * capacity * kv_heads * head_dim

    def gemm(self) -> tuple[Json, int]:
        multiple = self.choice([1, 8, 128, 128])
        m, n, k = self.size(1, 64), self.size(16, 1 << 17), math.ceil(self.size(128, 1 << 17) / multiple) * multiple
        dtype = self.choice(["f16", "f16", "bf16", "bf16", "f32"])
        return {"op": "gemm", "m": m, "n": n, "k": k, "dtype": dtype}, (m + n) * k * BYTES[dtype]

    def serving(self) -> tuple[Json, int]:
        """Paged in a pool of three times the batch, with lengths on the device."""
        problem, size = self.attention()
        form = self.choice(["plain", "plain", "tokens", "fp8", "latent"])
        if form == "tokens":
            problem["q_len"] = self.randint(2, 8)
        elif form == "fp8":
            problem["kv_dtype"], size = "f8e4m3", size // 2
        elif form == "latent":
            problem |= {"heads": self.choice([16, 32, 64]), "kv_heads": 1, "latent": True}
            problem |= {"head_dim": 576, "v_head_dim": 512}
            size = 2 * problem["batch"] * problem["kv_len"] * 576
        page_size = self.choice([16, 16, 32, 64])
        pages = 3 * problem["batch"] * math.ceil(problem["kv_len"] / page_size)
        return problem | {"page_size": page_size, "pages": pages, "device_lengths": True}, size

    def quantised(self) -> tuple[Json, int]:
        m, n, k = self.size(1, 64), 64 * self.size(4, 512), 128 * self.size(6, 224)
        weights = self.choice(list(WEIGHT_BYTES))
        problem = {"op": "gemm", "m": m, "n": n, "k": k, "dtype": self.choice(["f16", "bf16", "bf16"])}
        return problem | {"weight_format": weights}, int(n * k * WEIGHT_BYTES[weights])

    def experts(self) -> tuple[Json, int]:
        """The bytes are those of half of the experts, chosen or not."""
        m, n, k, experts = self.size(1, 64), 64 * self.size(4, 96), 128 * self.size(4, 56), 8 << self.randint(0, 4)
        problem = {"op": "gemm", "m": m, "n": n, "k": k, "dtype": "bf16", "experts": experts}
        problem |= {"top_k": self.choice([2, 4, 8, 8]), "x_per_expert": self.random() < 1 / 2}
        if weights := self.choice([None, None, None, *WEIGHT_BYTES]):
            problem["weight_format"] = weights
        return problem, int(experts * n * k * WEIGHT_BYTES.get(weights or "", 2) / 2)


def print_problems(count: int, seed: int, kinds: list[str]) -> None:
    problems = Problems(seed)
    for number in range(count):
        draw = getattr(problems, kinds[number % len(kinds)])
        problem, size = draw()
        while not LEAST_BYTES <= size <= MOST_BYTES:
            problem, size = draw()
        print(json.dumps(problem))


def spread(ratios: list[float]) -> str:
    return f"{geometric_mean(ratios):.3f}, {quantiles(ratios, n=20)[-1]:.2f}" if len(ratios) > 1 else ""


def row(label: str, records: list[Json]) -> str:
    untuned = [record["candidates"][0] for record in records]
    cells = [label, str(len(records)), spread([record["regret"] for record in records])]
    for policy in ("factor", "flash-attention"):
        cells.append(spread([each["policies"][policy]["slowdown"] for each in records if policy in each["policies"]]))
    cells.append(f"{median(abs(each['estimate_us'] / each['time_us'] - 1) for each in untuned):.1%}")
    return f"| {' | '.join(cells)} |"


def kind_of(problem: Json) -> str:
    if problem["op"] == "attention":
        return "serving" if problem.get("device_lengths") else "attention"
    if problem["op"] == "gemm":
        return "experts" if problem.get("experts") else "quantised" if problem.get("weight_format") else "gemm"
    return "reductions"


def print_table() -> None:
    records = [json.loads(line) for line in sys.stdin]
    families: dict[str, list[Json]] = {}
    for record in records:
        families.setdefault(kind_of(record["plan"]["problem"]), []).append(record)
    print("| | Problems | `auto` | `factor` | `flash-attention` | Median error of the estimate |")
    print("|---|---|---|---|---|---|")
    for label, members in (families | {"all": records}).items():
        print(row(label.capitalize(), members))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["problems", "table"])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS[:3])
    arguments = parser.parse_args()
    if arguments.action == "problems":
        print_problems(arguments.count, arguments.seed, arguments.kinds)
    else:
        print_table()


if __name__ == "__main__":
    main()
