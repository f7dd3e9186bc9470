#!/usr/bin/env python3
"""The package with PyTorch: eagerly, compiled, in a model and, on a GPU, on streams and in graphs."""

import copy
import gc
import os
import subprocess
import sys
import unittest

import torch
from decoder import Config, Decoder, swap_in_splitplan
from target import DEVICE, ON_GPU, make_op

# On the CPU, Inductor would spend a minute compiling C++. Its front end, which deals with mutation, is the same.
COMPILER = os.environ.get("SPLITPLAN_TEST_COMPILER", "inductor" if ON_GPU else "aot_eager")


class OnlyDlpack(torch.Tensor):
    """As before PyTorch 2.10."""

    __dlpack_c_exchange_api__ = None


def keep_stream_busy():
    torch.cuda._sleep(100_000_000)


class Loading(unittest.TestCase):
    def test_the_package_may_come_first_and_load_the_cpp_runtime(self):
        status = subprocess.call([sys.executable, "-c", "import splitplan, torch, sqlite3"])
        self.assertEqual(status, 0)


class Argmax(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        self.logits = torch.randn(4, 5000, dtype=torch.bfloat16, device=DEVICE)
        self.tokens = torch.full((4,), -1, device=DEVICE)
        self.pick = self.new_op()

    def new_op(self):
        return make_op(op="argmax", shape=self.logits.shape, axes=-1, dtype=self.logits.dtype, splits=4)

    def assert_picked(self):
        self.assertEqual(self.tokens.tolist(), self.logits.argmax(-1).tolist())

    def test_a_parameter_is_a_tensor_too(self):
        for kind in (torch.Tensor, OnlyDlpack):
            self.pick(torch.nn.Parameter(self.logits.normal_()).as_subclass(kind), self.tokens)
            self.assert_picked()

    def test_a_wrong_tensor_is_refused_by_name(self):
        for logits, message in [
            (self.logits[:, 1:], "its shape"),
            (self.logits.half(), "its dtype is f16"),
            (self.logits.to(torch.float8_e4m3fn), "its dtype is f8e4m3"),
            (self.logits.T.contiguous().T, "its strides"),
            (self.logits[:1].expand(4, -1), "its strides"),
            (self.logits.to("meta"), "its framework cannot export it"),
            (self.logits.to(torch.complex64).conj(), "conjugate"),
            *([(self.logits.cpu(), "its device is the CPU")] if ON_GPU else []),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, f"^input: .*{message}"):
                self.pick(logits, self.tokens)

    def test_a_compiled_function_writes_to_a_view_and_serves_equal_ops(self):
        @torch.compile(fullgraph=True, backend=COMPILER)
        def pick_least(pick, logits, table):
            pick(-logits, table[1])
            return table.sum(0)

        for pick, stance in [(self.pick, "default"), (self.new_op(), "fail_on_recompile")]:
            table = torch.ones(2, 4, dtype=torch.int64, device=DEVICE)
            with torch.compiler.set_stance(stance):
                total = pick_least(pick, self.logits.normal_(), table)
            self.assertEqual(table[1].tolist(), self.logits.argmin(-1).tolist())
            self.assertEqual(total.tolist(), (table[1] + 1).tolist())
        with self.assertRaisesRegex(Exception, "1 given"):
            torch.compile(self.pick, fullgraph=True, backend=COMPILER)(self.logits)

    @unittest.skipUnless(ON_GPU, "the emulator has no streams")
    def test_a_call_follows_the_current_stream(self):
        for kind in (torch.Tensor, OnlyDlpack):
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                self.pick(self.logits, self.tokens)  # A stream's first call allocates, which could hide a race.
                keep_stream_busy()
                self.pick(self.logits.normal_().as_subclass(kind), self.tokens)
                self.assert_picked()

    @unittest.skipUnless(ON_GPU, "the emulator has no streams")
    def test_an_op_may_be_dropped_before_its_work_ends(self):
        keep_stream_busy()
        self.pick(self.logits, self.tokens)
        del self.pick
        self.assert_picked()

    @unittest.skipUnless(ON_GPU, "the emulator has no graphs")
    def test_a_graph_outlives_its_op(self):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.pick(self.logits, self.tokens)
        del self.pick
        gc.collect()
        for _ in range(2):
            self.logits.normal_()
            graph.replay()
            self.assert_picked()


class Attention(unittest.TestCase):
    def test_an_fp8_cache_comes_in_its_own_type_or_as_bytes_and_may_be_a_view(self):
        torch.manual_seed(3)
        q = torch.randn(1, 2, 64, dtype=torch.float16, device=DEVICE)
        k, v = torch.randn(1, 2, 40, 2, 64, device=DEVICE).to(torch.float8_e4m3fn).unbind(3)
        cache = {"kv_len": 40, "kv_dtype": k.dtype, "k_strides": k.stride(), "v_strides": v.stride()}
        attend = make_op(op="attention", heads=2, head_dim=64, **cache)
        expected = torch.nn.functional.scaled_dot_product_attention(q[:, :, None].float(), k.float(), v.float())
        for dtype in (k.dtype, torch.uint8):
            output = torch.zeros_like(q)
            attend(q, k.view(dtype), v.view(dtype), output)
            torch.testing.assert_close(output.float(), expected[:, :, 0], atol=2e-3, rtol=0)
        with self.assertRaisesRegex(ValueError, "^v: its dtype is f8e5m2; pass a tensor of f8e4m3"):
            attend(q, k, v.view(torch.float8_e5m2), output)


class Transformer(unittest.TestCase):
    """Both bf16 models round differently, so each is held against the same weights in f64."""

    def setUp(self):
        torch.manual_seed(2)
        large = Config(
            4, 1024, heads=16, kv_heads=8, head_dim=128, inner=3072, vocabulary=32000, capacity=2048, layers=2
        )
        small = Config(2, 64, heads=4, kv_heads=2, head_dim=16, inner=64, vocabulary=128, capacity=96, layers=2)
        with torch.device(DEVICE):
            self.plain = Decoder(large if ON_GPU else small).bfloat16()
        self.exact = copy.deepcopy(self.plain).double()
        self.swapped = swap_in_splitplan(copy.deepcopy(self.plain))

    @torch.no_grad()
    def assert_decodes(self, step):
        config = self.plain.config
        tokens = torch.randint(config.vocabulary, (config.batch,), device=DEVICE)
        positions = torch.linspace(0, config.capacity - 4, config.batch, device=DEVICE).long()
        for _ in range(4):
            exact, _ = self.exact(tokens, positions)
            plain, _ = self.plain(tokens, positions)
            logits, picked = step(tokens, positions)
            rounding = (plain - exact).abs().max().item()
            self.assertLess(rounding, 0.05 * exact.abs().max().item())
            self.assertLess((logits - exact).abs().max().item(), 2 * rounding)
            self.assertEqual(picked.tolist(), logits.argmax(-1).tolist())
            tokens, positions = picked.clone(), positions + 1

    def test_eager(self):
        self.assert_decodes(self.swapped)

    def test_compiled(self):
        mode = "reduce-overhead" if ON_GPU and COMPILER == "inductor" else None
        self.assert_decodes(torch.compile(self.swapped, fullgraph=True, backend=COMPILER, mode=mode))

    @unittest.skipUnless(ON_GPU, "the emulator has no graphs")
    def test_captured(self):
        inputs = torch.zeros(2, self.plain.config.batch, dtype=torch.int64, device=DEVICE)
        graph = torch.cuda.CUDAGraph()
        with torch.no_grad(), torch.cuda.graph(graph):
            outputs = self.swapped(*inputs)

        def replay(tokens, positions):
            inputs.copy_(torch.stack([tokens, positions]))
            graph.replay()
            return outputs

        self.assert_decodes(replay)


if __name__ == "__main__":
    unittest.main()
