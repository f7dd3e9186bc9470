"""Holds the tool's real input and output against the JSON Schemas. `splitplan` must be on the path."""

import json
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

ROOT = Path(__file__).parents[2]
SCHEMAS = {path.name.split(".")[0]: json.loads(path.read_text()) for path in ROOT.glob("configs/schemas/*.json")}
PROBLEM_FILES = [*ROOT.glob("configs/problems/*.jsonl"), *ROOT.glob("configs/suites/*.jsonl")]


def closed(schema: Any) -> Any:
    """The published schemas allow new keys. These do not, so no key of today's output goes undescribed."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return (
        {"additionalProperties": False, **inner} if schema.get("type") == "object" and "properties" in schema else inner
    )


VALIDATORS = {name: Draft202012Validator(closed(schema)) for name, schema in SCHEMAS.items()}


def output_of(command: str) -> str:
    return subprocess.run(["splitplan", *shlex.split(command)], capture_output=True, text=True, check=False).stdout


class SchemasTest(unittest.TestCase):
    def validate(self, kind: str, document: Any) -> None:
        VALIDATORS[kind].validate(document)
        for part in ("plan", "problem"):
            if part in document:
                self.validate(part, document[part])

    def validate_output(self, kind: str, command: str) -> list[Any]:
        documents = [json.loads(line) for line in output_of(command).splitlines()]
        self.assertTrue(documents, command)
        for document in documents:
            self.validate(kind, document)
        return documents

    def test_each_is_a_schema(self) -> None:
        self.assertEqual(set(SCHEMAS), {"problem", "plan", "profile", "record", "total"})
        for schema in SCHEMAS.values():
            Draft202012Validator.check_schema(schema)

    def test_a_problem_has_the_keys_that_are_flags(self) -> None:
        flags = re.findall(r"^ +--([a-z-]+)", output_of("plan --help").split("\nProblem:\n")[1], re.MULTILINE)
        self.assertEqual({flag.replace("-", "_") for flag in flags}, set(SCHEMAS["problem"]["properties"]))

    def test_problems_and_their_plans(self) -> None:
        for path in [*PROBLEM_FILES, *ROOT.glob("tests/peers/*.jsonl")]:
            for line in path.read_text().splitlines():
                if line.startswith("{"):
                    self.validate("problem", json.loads(line))
        for path in [*PROBLEM_FILES, *ROOT.glob("tests/*/*.jsonl")]:
            self.validate_output("plan", f"plan --problems {shlex.quote(str(path))}")

    def test_profiles(self) -> None:
        for path in ROOT.glob("configs/devices/*.json"):
            self.validate("profile", json.loads(path.read_text()))
            self.validate_output("profile", f"devices --device {path.stem}")
        self.validate("profile", {"base": "mi300x", "compute_units": 38})

    def test_records(self) -> None:
        for command in ("run --dim 64", "bench --dim 64", "bench --op copy --bytes 64", "tune --dim 64 --candidates 2"):
            self.validate_output("record", f"{command} --backend emulator")
        with tempfile.TemporaryDirectory() as directory:
            store = f"--store {shlex.quote(directory)}/results.db"
            records = self.validate_output("record", f"sweep --dim 64 --splits 0,2 --backend emulator {store}")
            self.assertEqual([record["status"] for record in records], ["refused", "ok"])
            self.assertIn("choice", self.validate_output("plan", f"plan --dim 64 {store}")[0])

    def test_totals(self) -> None:
        for command in ("plan --dim 64", "bench --dim 64 --backend emulator"):
            self.validate("total", json.loads(output_of(f"{command} --count 3 --total").splitlines()[-1]))

    def test_what_is_wrong_is_refused(self) -> None:
        plan = json.loads(output_of("plan --dim 1536"))
        for kind, document in (
            ("problem", {"op": "sum", "shap": [8]}),
            ("problem", {"dim": -1}),
            ("problem", {"op": "gemm", "m": 1}),
            ("plan", {**plan, "split": {"splits": 16}}),
            ("plan", {**plan, "launches": [{**plan["launches"][0], "grid": [16]}]}),
            ("profile", {"compute_units": 38}),
            ("record", {"name": "lost", "verified": False}),
        ):
            self.assertFalse(Draft202012Validator(SCHEMAS[kind]).is_valid(document), document)


if __name__ == "__main__":
    unittest.main()
