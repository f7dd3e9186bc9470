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
LEAST_BYTES, MOST_BYTES = 256 << 10, 256 << 20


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


def print_problems(count: int, seed: int) -> None:
    problems = Problems(seed)
    for number in range(count):
        draw = (problems.reduction, problems.attention, problems.gemm)[number % 3]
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


def print_table() -> None:
    records = [json.loads(line) for line in sys.stdin]
    families: dict[str, list[Json]] = {}
    for record in records:
        op = record["plan"]["problem"]["op"]
        families.setdefault(op if op in ("attention", "gemm") else "reductions", []).append(record)
    print("| | Problems | `auto` | `factor` | `flash-attention` | Median error of the estimate |")
    print("|---|---|---|---|---|---|")
    for label, members in (families | {"all": records}).items():
        print(row(label.capitalize(), members))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["problems", "table"])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.action == "problems":
        print_problems(arguments.count, arguments.seed)
    else:
        print_table()


if __name__ == "__main__":
    main()
