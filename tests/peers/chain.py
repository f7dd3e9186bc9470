#!/usr/bin/env python3
"""Times a step's problems back to back in one graph: splitplan without and with `overlap`, and PyTorch."""

import argparse
import ctypes
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from compare import copies_for, created_op, load_library, workload_for
from stopwatch import Stopwatch
from workload import Buffers, Call, Problem


class Link:
    """One problem of the chain, with buffers for its calls to rotate through."""

    def __init__(self, problem: Problem) -> None:
        self.work = workload_for(problem)
        self.count: int = problem.get("count", 1)
        self.inputs = copies_for(self.work)[: self.count]
        self.outputs = [self.work.poisoned_outputs() for _ in self.inputs]

    def run(self, op: Callable[[Buffers], None], copy: int) -> None:
        op(self.work.in_call_order((*self.inputs[copy], *self.outputs[copy])))

    def run_peer(self, peer: Call, copy: int) -> None:
        peer(self.inputs[copy])


def chain_us(stopwatch: Stopwatch, links: list[Link], calls: Sequence[Callable[[int], None]]) -> float:
    """The calls are in the order of `splitplan bench --chain`."""
    order = sorted(
        ((turn + at / len(links)) / link.count, at, turn) for at, link in enumerate(links) for turn in range(link.count)
    )

    def step(_: object) -> None:
        for _place, at, turn in order:
            calls[at](turn % len(links[at].inputs))

    return stopwatch.time_us(step, [None])


def splitplan_chain_us(library: ctypes.CDLL, stopwatch: Stopwatch, links: list[Link], overlap: bool) -> float:
    with ExitStack() as stack:
        ops = [stack.enter_context(created_op(library, link.work.problem | {"overlap": overlap})) for link in links]
        time = chain_us(stopwatch, links, [partial(link.run, op) for link, op in zip(links, ops, strict=True)])
    for link in links:
        link.work.check_outputs(link.inputs[-1], link.outputs[-1])
        link.outputs[-1] = link.work.poisoned_outputs()
    return time


def pytorch_chain_us(stopwatch: Stopwatch, links: list[Link]) -> float:
    """Each problem takes the fastest of PyTorch's eager calls for it."""

    def fastest(link: Link) -> Call:
        peers = link.work.peers(compiled=False) | link.work.unchecked_peers()
        peers.pop("cub", None)
        if not peers:
            sys.exit(f"PyTorch has no call for {link.work.problem['name']}; list the step with no --page-size")
        return min(peers.values(), key=lambda peer: stopwatch.time_us(peer, link.inputs, 3))

    return chain_us(stopwatch, links, [partial(link.run_peer, fastest(link)) for link in links])


def read_links(path: Path) -> list[Link]:
    return [Link(json.loads(line)) for line in path.read_text().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=Path, nargs="+", help="what `splitplan shapes` printed")
    parser.add_argument("--library", required=True, help="the path of libsplitplan.so")
    arguments = parser.parse_args()

    library, stopwatch = load_library(arguments.library), Stopwatch()
    for path in arguments.steps:
        links = read_links(path)
        plain, overlapped = (splitplan_chain_us(library, stopwatch, links, overlap) for overlap in (False, True))
        pytorch = pytorch_chain_us(stopwatch, links)
        text = f"{path.stem}: PyTorch {pytorch:.1f} us, splitplan {plain:.1f}, with overlap {overlapped:.1f}"
        print(f"{text}: {plain / overlapped:.2f}x itself, {pytorch / overlapped:.2f}x PyTorch", flush=True)


if __name__ == "__main__":
    main()
