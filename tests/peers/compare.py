#!/usr/bin/env python3
"""Times splitplan, through its C API, beside its peers and the read floor on an NVIDIA GPU. Needs PyTorch and nvcc."""

import argparse
import ctypes
import importlib
import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import torch
from native import current_stream, floor_us
from stopwatch import Stopwatch
from workload import Buffers, Problem, Workload, WrongResultError

ROTATION_BYTES = 2 << 30
MOST_COPIES = 32
MOST_HELD_BYTES = 16 << 30

Row = dict[str, Any]


def workload_for(problem: Problem) -> Workload:
    for path in Path(__file__).parent.glob("*_workload.py"):
        importlib.import_module(path.stem)
    families: list[Any] = Workload.__subclasses__()
    work: Workload = next(family for family in families if family.takes(problem))(problem)
    return work


def copies_for(work: Workload) -> list[Buffers]:
    count = min(MOST_COPIES, ROTATION_BYTES // work.bytes_moved, MOST_HELD_BYTES // max(work.bytes_held, 1))
    return [work.random_inputs() for _ in range(max(2, count))]


def load_library(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    library.splitplan_last_error.restype = ctypes.c_char_p
    return library


@contextmanager
def created_op(library: ctypes.CDLL, problem: Problem) -> Iterator[Callable[..., None]]:
    """Gives a function that runs the op on its buffers, and with `variable_batch` takes the batch too."""

    def checked(status: int) -> None:
        if status != 0:
            raise RuntimeError(library.splitplan_last_error().decode())

    def run(buffers: Buffers, batch: int | None = None) -> None:
        pointers = (ctypes.c_void_p * len(buffers))(*(buffer.data_ptr() for buffer in buffers))
        arguments = pointers, ctypes.c_size_t(len(buffers)), current_stream()
        if batch is None:
            checked(library.splitplan_run(op, *arguments))
        else:
            checked(library.splitplan_run_batch(op, ctypes.c_size_t(batch), *arguments))

    op = ctypes.c_void_p()
    checked(library.splitplan_create(json.dumps(problem).encode(), ctypes.byref(op)))
    try:
        yield run
    finally:
        torch.cuda.synchronize()
        library.splitplan_destroy(op)


def splitplan_us(
    library: ctypes.CDLL, work: Workload, stopwatch: Stopwatch, copies: list[Buffers], hard: bool
) -> float:
    """Times and checks the op. With `hard`, it then overwrites the copies with hard inputs, replays and checks each."""

    def check(buffers: Buffers) -> None:
        work.check_outputs(buffers[: len(copies[0])], buffers[len(copies[0]) :])

    with created_op(library, work.problem) as run:
        calls = [(*inputs, *work.poisoned_outputs()) for inputs in copies]
        time = stopwatch.time_us(lambda buffers: run(work.in_call_order(buffers)), calls)
        check(calls[-1])
        if not hard:
            return time
        for variant, buffers in enumerate(calls):
            for buffer, fresh in zip(buffers, (*work.hard_inputs(variant), *work.poisoned_outputs()), strict=True):
                buffer.copy_(fresh)
        stopwatch.graph.replay()
        for buffers in calls:
            check(buffers)
        return time


def measure(problem: Problem, library: ctypes.CDLL, stopwatch: Stopwatch, compiled: bool) -> Row:
    work = workload_for(problem)
    copies = copies_for(work)
    row: Row = {"problem": problem, "family": work.family, "gpu": torch.cuda.get_device_name()}
    row |= {"peers_us": work.recorded_peers_us(), "failed": {}}
    checked_peers = work.peers(compiled)
    for name, call in (checked_peers | work.unchecked_peers()).items():
        try:
            if name in checked_peers:
                work.check(copies[0], call(copies[0]))
            row["peers_us"][name] = stopwatch.time_us(call, copies)
        except Exception as error:  # A peer may fail in any way; that is a finding, and the run goes on.
            row["failed"][name] = str(error)[:200]
    row["floor_us"] = floor_us(stopwatch, work.bytes_moved, len(copies))
    try:
        row["splitplan_us"] = splitplan_us(library, work, stopwatch, copies, hard=True)
        for name, make in work.orderings().items():
            copies = [make() for _ in copies]
            row.setdefault("orderings_us", {})[name] = splitplan_us(library, work, stopwatch, copies, hard=False)
    except (RuntimeError, WrongResultError) as error:
        row["failed"]["splitplan"] = str(error)[:200]
    return row


def describe(row: Row) -> str:
    peer, peer_us = min(row["peers_us"].items(), key=lambda item: item[1], default=("none", math.nan))
    ours = row.get("splitplan_us", math.nan)
    text = f"{row['problem']['name']:<28} floor {row['floor_us']:7.2f}  {peer:>10} {peer_us:7.2f}  ours {ours:7.2f}"
    failures = "".join(f"  [{name} failed: {why}]" for name, why in row["failed"].items())
    orderings = "".join(f"  {name} {time / ours:4.2f}x" for name, time in row.get("orderings_us", {}).items())
    return f"{text}  {peer_us / ours:5.2f}x peer  {row['floor_us'] / ours:4.0%} of floor{orderings}{failures}"


def summarise(family: str, rows: list[Row]) -> str:
    gains = [min(row["peers_us"].values()) / row["splitplan_us"] for row in rows]
    share = geometric_mean(row["floor_us"] / row["splitplan_us"] for row in rows)
    text = f"{family}, {len(rows)} problems: {share:.1%} of floor speed"
    return f"{text}, {geometric_mean(gains):.2f}x the best peer (worst {min(gains):.2f}x)"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="problems, one JSON object a line")
    parser.add_argument("--library", required=True, help="the path of libsplitplan.so")
    parser.add_argument("--only", default="", help="run the problems whose name contains this")
    parser.add_argument("--quick", action="store_true", help="skip the peers that need torch.compile")
    parser.add_argument("--out", type=Path, help="append one JSON line a problem")
    arguments = parser.parse_args()

    library = load_library(arguments.library)
    stopwatch = Stopwatch()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; microseconds a call")
    rows = []
    for problem in map(json.loads, arguments.suite.read_text().splitlines()):
        if arguments.only in problem["name"]:
            rows.append(measure(problem, library, stopwatch, not arguments.quick))
            print(describe(rows[-1]), flush=True)
            if arguments.out:
                with arguments.out.open("a") as out:
                    print(json.dumps(rows[-1]), file=out)
            torch.compiler.reset()
            torch.cuda.empty_cache()
    compared = [row for row in rows if row["peers_us"] and "splitplan_us" in row]
    for family in sorted({row["family"] for row in compared}):
        print(summarise(family, [row for row in compared if row["family"] == family]))
    return int(any("splitplan" in row["failed"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
