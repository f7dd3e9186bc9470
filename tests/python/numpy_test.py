#!/usr/bin/env python3
"""The package with no PyTorch and no GPU: planning, and NumPy on the emulator."""

import copy
import json
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import splitplan


def tool(*arguments):
    return subprocess.run([sys.executable, "-m", "splitplan", *arguments], capture_output=True, text=True, check=False)


class BeforeDlpack1:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Planning(unittest.TestCase):
    def test_a_plan_is_the_tools(self):
        planned = splitplan.plan(dim=1536)
        self.assertEqual(planned["split"]["splits"], 16)
        self.assertEqual(planned, json.loads(tool("plan", "--dim", "1536").stdout))
        self.assertEqual(splitplan.plan(planned), planned)
        self.assertIn(splitplan.__version__, tool("--version").stdout)
        self.assertEqual(tool("plan", "--dim", "-1").returncode, 2)

    def test_keys_may_be_numpys_values(self):
        plain = splitplan.plan(op="sum", shape=[4, 600], axes=[1], dtype="f16", device="h100")
        for dtype in (np.float16, np.dtype("float16")):
            keys = {"shape": np.array([4, 600]), "axes": np.int64(-1), "dtype": dtype, "splits": None}
            self.assertEqual(splitplan.plan({"op": "sum", "device": "a100"}, device="h100", **keys), plain)

    def test_pythons_own_types_mean_what_they_do_in_numpy(self):
        for dtype in (bool, int, float, complex):
            planned = splitplan.plan(op="sum", shape=(4, 5, 6), axes={0, 2}, dtype=dtype)
            self.assertEqual(planned, splitplan.plan(op="sum", shape=(4, 5, 6), axes=(0, 2), dtype=np.dtype(dtype)))

    def test_a_bad_problem_names_its_key(self):
        for key, value in [("dim", -1), ("dim", float("inf")), ("dim", object()), ("splitz", 2)]:
            with self.assertRaisesRegex(ValueError, key):
                splitplan.plan({"dim": 8, key: value})
        with self.assertRaisesRegex(ValueError, "absent.db"):
            splitplan.plan(dim=8, store=Path("absent.db"))
        with self.assertRaisesRegex(ValueError, "^backend"):
            splitplan.Op(dim=8, backend="abacus")


class Running(unittest.TestCase):
    def setUp(self):
        self.values = np.random.default_rng(1).standard_normal((3, 1000), dtype=np.float32)[:, 100:]
        self.op = splitplan.Op(op="argmax", shape=(3, 900), strides=(1000, 1), axes=1, splits=4, backend="emulator")
        self.found = np.full(3, -1)

    def assert_finds(self, op, wrap=lambda array: array):
        found = np.full(3, -1)
        op(wrap(self.values), wrap(found))
        np.testing.assert_array_equal(found, self.values.argmax(1))

    def test_an_op_runs_on_a_view_and_describes_itself(self):
        self.assert_finds(self.op)
        self.assert_finds(self.op, BeforeDlpack1)
        described = ("input", "f32", (3, 900), (1000, 1), False), ("output", "i64", (3,), (1,), True)
        self.assertEqual(self.op.buffers, described)
        self.assertEqual(repr(self.op), "<splitplan.Op argmax(input: f32[3, 900], output: i64[3])>")

    def test_a_copy_and_a_plan_make_the_same_op(self):
        for op in (copy.deepcopy(self.op), splitplan.Op(self.op.plan, backend="emulator")):
            self.assertEqual(op.plan, self.op.plan)
            self.assert_finds(op)

    def test_threads_share_an_op(self):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.assert_finds, [self.op] * 40))

    def test_a_call_keeps_no_tensor(self):
        before = sys.getrefcount(self.values)
        self.op(self.values, self.found)
        self.assertEqual(sys.getrefcount(self.values), before)

    def test_a_wrong_tensor_is_refused_by_name(self):
        frozen = self.found.copy()
        frozen.flags.writeable = False
        for tensors, message in [
            ((self.values[:2], self.found), r"^input: its shape is \[2, 900\]"),
            ((self.values.copy(), self.found), r"^input: its strides"),
            ((self.values, self.found[::-1]), r"^output: its strides are \[-1\]"),
            ((self.values, self.found.astype(np.int32)), "^output: its dtype is i32"),
            ((self.values, self.found.astype(">i8")), "^output: its framework cannot export it"),
            ((self.values, frozen), "^output: .*read-?only"),
            ((self.values,), "pass 2: input, output"),
            ((self.values, self.found, self.found), "pass 2: input, output"),
            ((), "0 given"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                self.op(*tensors)
        with self.assertRaisesRegex(TypeError, "^output: it is a list"):
            self.op(self.values, [0, 0, 0])
        with self.assertRaisesRegex(TypeError, "^stream"):
            self.op(self.values, self.found, stream="default")
        np.testing.assert_array_equal(self.found, -1)

    def test_bf16_comes_as_its_bits_and_a_scalar_has_no_axes(self):
        bits = (np.array([1.5, -2, 4], np.float32).view(np.uint32) >> 16).astype(np.uint16)
        index = np.array(-1)
        splitplan.Op(op="argmin", shape=[3], dtype="bf16", backend="emulator")(bits, index)
        self.assertEqual(index, 1)

    def test_the_tensors_give_a_variable_batch_its_size(self):
        random = np.random.default_rng(2)
        w = random.integers(-3, 4, (24, 200)).astype(np.float16)
        op = splitplan.Op(op="gemm", m=20, n=24, k=200, variable_batch=True, device="h100", backend="emulator")
        for each in (op, copy.deepcopy(op)):
            for rows in (20, 1, 7, 9):
                x, y = random.integers(-3, 4, (rows, 200)).astype(np.float16), np.empty((rows, 24), np.float16)
                each(x, w, y)
                np.testing.assert_array_equal(y, x.astype(int) @ w.astype(int).T)

    def test_an_empty_input_needs_no_memory(self):
        sums = np.ones(2, np.float32)
        splitplan.Op(op="sum", shape=(2, 0), axes=1, backend="emulator")(np.empty((2, 0), np.float32), sums)
        np.testing.assert_array_equal(sums, 0)


if __name__ == "__main__":
    unittest.main()
