#!/usr/bin/env python3
"""Holds every include to the layers that docs/architecture.md describes. Takes the tree's root, or finds it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A file may include its own layer and those before it.
LAYERS = [
    "kernels/",
    "include/",
    "lib/base/",
    "lib/plan/",
    "lib/cost/",
    "lib/reference/",
    "lib/ops/",
    "lib/planner/",
    "lib/format/",
    "lib/runtime/",
    "lib/measure/",
    "lib/tune/",
    "lib/output/",
    "lib/models/",
    "lib/api/",
    "app/",
    "(tests|examples)/",
]

PLANNER = r"include/splitplan/plan/|lib/(base/(?!host/)|plan/|cost/|ops/(?![^/]+/reference/)|planner/)"
ABOVE_PLANNER = r"app/|lib/(format|runtime|measure|tune|output|models|api)/"
IO_HEADERS = r"<(.*stream|cstdio|stdio\.h|filesystem|unistd\.h|fcntl\.h|sys/.*|fmt/os\.h|nlohmann/.*)>"

# Files that match the first may not include what matches the second.
BANS = [
    (PLANNER, f"{IO_HEADERS}|include/splitplan/json/|lib/base/host/", "the planner does no I/O and knows no JSON"),
    (PLANNER, r"lib/(ops/[^/]+/)?reference/", "the planner does not link the references"),
    (ABOVE_PLANNER, r"(lib/ops|include/splitplan/plan)/[^/]+/", "nothing above the planner names an operation"),
    (r"lib/runtime/", r"lib/planner/|include/splitplan/plan/plann(er|ing)", "the runtime knows plans, not the planner"),
    (r"lib/(api|tune/store)/", r"lib/(measure|output|models|tune(?!/store))/", "the C API links only the store"),
]

# Pairs of an operation and another one whose code it builds on.
SHARING = {("transfer", "dispatch"), ("normalisation", "reduce"), ("topk", "reduce")}

RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)
INCLUDE = re.compile(r'\s*#\s*include\s*("[^"]+"|<[^>]+>)')


def layer_of(path: str) -> int | None:
    return next((number for number, layer in enumerate(LAYERS) if re.match(layer, path)), None)


def operation_of(root: Path, path: str) -> str | None:
    match = re.match(r"(?:lib/ops|kernels)/([^/]+)/", path)
    return match[1] if match and (root / "lib/ops" / match[1]).is_dir() else None


def resolve(root: Path, source: str, name: str) -> str | None:
    """The path in the tree that an include names."""
    folders = ["", "include/", *(["tests/", f"{Path(source).parent}/"] if source.startswith("tests/") else [])]
    found = (folder + name for folder in folders if ".." not in name and (root / folder / name).is_file())
    return next(found, None)


def fault_of(root: Path, source: str, written: str) -> str | None:
    target = resolve(root, source, written[1:-1])
    if target is None and written.startswith('"'):
        return "there is no such path from the root or from include/"
    for sources, targets, reason in BANS:
        if re.match(sources, source) and re.match(targets, target or written):
            return reason
    return order_fault_of(root, source, target) if target else None


def order_fault_of(root: Path, source: str, target: str) -> str | None:
    ours, theirs = layer_of(source), layer_of(target)
    if ours is None or theirs is None:
        return "its folder is in no layer; add it to scripts/check_includes.py"
    if theirs > ours:
        return f"{LAYERS[theirs]} comes after {LAYERS[ours]}"
    pair = operation_of(root, source), operation_of(root, target)
    if None not in pair and pair[0] != pair[1] and pair not in SHARING:
        return f"{pair[0]} is not declared to share the code of {pair[1]}"
    return None


def faults_in(root: Path) -> Iterator[str]:
    for folder in ("kernels", "include", "lib", "app", "tests", "examples"):
        for path in sorted((root / folder).rglob("*")):
            if path.suffix not in {".c", ".cpp", ".cu", ".def", ".h", ".hpp"}:
                continue
            source = path.relative_to(root).as_posix()
            text = RAW_STRING.sub(lambda match: "\n" * match[0].count("\n"), path.read_text())
            for number, line in enumerate(text.splitlines(), 1):
                if (match := INCLUDE.match(line)) and (fault := fault_of(root, source, match[1])):
                    yield f"{source}:{number}: {match[1]}: {fault}"


if __name__ == "__main__":
    faults = list(faults_in(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]))
    sys.exit("\n".join(faults) or 0)
