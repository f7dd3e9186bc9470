#!/usr/bin/env python3
"""Times one op with `variable_batch` beside an op of each fixed size."""

import argparse
import ctypes
import json
from pathlib import Path

from compare import copies_for, created_op, load_library, splitplan_us, workload_for
from stopwatch import Stopwatch
from workload import Problem


def with_batch(problem: Problem, batch: int) -> Problem:
    if "shape" in problem:
        return problem | {"shape": [batch, *problem["shape"][1:]]}
    return problem | {"m" if "m" in problem else "batch": batch}


def slowdowns(library: ctypes.CDLL, stopwatch: Stopwatch, problem: Problem, batches: list[int]) -> dict[int, float]:
    """The variable op's time over the fixed op's, for each batch."""
    with created_op(library, with_batch(problem, max(batches)) | {"variable_batch": True}) as run:

        def slowdown(batch: int) -> float:
            work = workload_for(with_batch(problem, batch))
            copies = copies_for(work)
            outputs = [work.poisoned_outputs() for _ in copies]
            calls = [work.in_call_order((*inputs, *output)) for inputs, output in zip(copies, outputs, strict=True)]
            time = stopwatch.time_us(lambda buffers: run(buffers, batch), calls)
            work.check_outputs(copies[-1], outputs[-1])
            return time / splitplan_us(library, work, stopwatch, copies, hard=False)

        return {batch: slowdown(batch) for batch in batches}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a JSON array of problems, each with a list of `batches`")
    parser.add_argument("--library", required=True, help="the path of libsplitplan.so")
    arguments = parser.parse_args()

    library, stopwatch = load_library(arguments.library), Stopwatch()
    for problem in json.loads(arguments.suite.read_text()):
        batches = problem.pop("batches")
        ratios = slowdowns(library, stopwatch, problem, batches)
        text = ", ".join(f"{batch}: {ratio:.2f}" for batch, ratio in ratios.items())
        print(f"{problem['name']}: worst {max(ratios.values()):.2f} ({text})", flush=True)


if __name__ == "__main__":
    main()
