#!/usr/bin/env python3
"""Walks a fixed number of elements through every aspect ratio, to find cliffs.

walk.py problems | splitplan bench --problems - --plan-only > walk.jsonl
walk.py problems --ops softmax var --dtypes f16 f32 | splitplan bench --problems - --plan-only > walk.jsonl
walk.py plot < walk.jsonl > walk.svg
"""

import argparse
import itertools
import json
import math
import sys
from statistics import geometric_mean

AXES = {1: "by rows", 0: "by columns"}
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7")
PANEL_WIDTH, PANEL_HEIGHT, MARGIN = 400, 170, 46
LOWEST_SHARE, HIGHEST_SHARE = 0.5, 1.1

Point = tuple[float, float]


def print_problems(elements: int, factor: int, ops: list[str], dtypes: list[str]) -> None:
    centres = itertools.takewhile(lambda width: width <= elements, (factor << power for power in itertools.count()))
    widths = sorted({centre + step for centre in centres for step in (-1, 0, 1)} - {0})
    for op, axis, dtype, width in itertools.product(ops, AXES, dtypes, widths):
        shape = [max(1, round(elements / width)), width]
        print(json.dumps({"op": op, "shape": shape, "axes": [axis], "dtype": dtype}))


def panel(title: str, curves: dict[str, list[Point]]) -> str:
    widest = max(power for curve in curves.values() for power, _ in curve)

    def x(power: float) -> float:
        return round(power / widest * PANEL_WIDTH, 1)

    def y(share: float) -> float:
        return round((HIGHEST_SHARE - share) / (HIGHEST_SHARE - LOWEST_SHARE) * PANEL_HEIGHT, 1)

    parts = [f'<text y="-8" font-weight="bold">{title}</text>']
    for percent in range(50, 101, 10):
        parts.append(f'<path d="M0 {y(percent / 100)}H{PANEL_WIDTH}" stroke="#ddd"/>')
        parts.append(f'<text x="-5" y="{y(percent / 100) + 4}" text-anchor="end">{percent}%</text>')
    for power in range(0, round(widest) + 1, 4):
        label = f'2<tspan dy="-5" font-size="9">{power}</tspan>'
        parts.append(f'<text x="{x(power)}" y="{PANEL_HEIGHT + 18}" text-anchor="middle">{label}</text>')
    for number, (dtype, curve) in enumerate(curves.items()):
        colour = COLOURS[number % len(COLOURS)]
        points = " ".join(f"{x(power)},{y(share)}" for power, share in sorted(curve))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"/>')
        parts.append(f'<text x="{PANEL_WIDTH - 110 + 40 * number}" y="-8" fill="{colour}">{dtype}</text>')
    return "\n".join(parts)


def print_plot() -> None:
    records = [json.loads(line) for line in sys.stdin]
    panels: dict[tuple[str, int], dict[str, list[Point]]] = {}
    for record in records:
        problem = record["plan"]["problem"]
        curve = panels.setdefault((problem["op"], problem["axes"][0]), {}).setdefault(problem["dtype"], [])
        curve.append((math.log2(problem["shape"][1]), record["floor_share"]))
    ops = list(dict.fromkeys(op for op, _ in panels))
    width, height = 2 * (PANEL_WIDTH + 2 * MARGIN), len(ops) * (PANEL_HEIGHT + 1.5 * MARGIN) + MARGIN / 2
    style = 'font-family="sans-serif" font-size="12"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {style}>')
    print('<rect width="100%" height="100%" fill="white"/>')
    for (op, axis), curves in panels.items():
        left = MARGIN + list(AXES).index(axis) * (PANEL_WIDTH + 2 * MARGIN)
        top = MARGIN * 0.7 + ops.index(op) * (PANEL_HEIGHT + 1.5 * MARGIN)
        print(f'<g transform="translate({left} {top:.0f})">{panel(f"{op} {AXES[axis]}", curves)}</g>')
    caption = "Share of the read floor's speed, against the size of the last axis"
    print(f'<text x="50%" y="{height - 8}" text-anchor="middle">{caption}</text></svg>')

    worst = min(records, key=lambda record: record["floor_share"])
    mean = geometric_mean(record["floor_share"] for record in records)
    print(
        f"{len(records)} problems: mean {mean:.1%}, worst {worst['floor_share']:.1%} ({worst['name']})", file=sys.stderr
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("problems", "plot"))
    parser.add_argument("--ops", nargs="+", default=["sum", "argmax"])
    parser.add_argument("--dtypes", nargs="+", default=["u8", "bf16", "f32"])
    parser.add_argument("--elements", type=int, default=1 << 24)
    parser.add_argument(
        "--factor", type=int, default=1, help="widths are this times a power of two, and one either side"
    )
    arguments = parser.parse_args()
    if arguments.action == "problems":
        print_problems(arguments.elements, arguments.factor, arguments.ops, arguments.dtypes)
    else:
        print_plot()


if __name__ == "__main__":
    main()
