"""The contestants in native.cu: the read floor and CUB."""

import ctypes
import functools
import hashlib
import subprocess
from pathlib import Path

import torch
from stopwatch import Stopwatch
from workload import Buffers, Call

CUB_OPS = ("sum", "max", "argmax", "argmin")
CUB_TYPES = ("f32", "f16", "bf16")
CUB_WORKSPACE_BYTES = 16 << 20
FLOOR_REPLAYS = 7

# Loads in flight a thread, and blocks a multiprocessor (0: a block for every tile).
FLOOR_LAUNCHES = ((1, 0), (4, 0), (8, 0), (4, 8), (8, 4), (8, 8))


def current_stream() -> ctypes.c_void_p:
    return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)


def address(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


@functools.cache
def library() -> ctypes.CDLL:
    source = Path(__file__).with_name("native.cu")
    architecture = "sm_{}{}".format(*torch.cuda.get_device_capability())
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    built = source.parents[2] / "build" / "peers" / f"native-{architecture}-{digest}.so"
    if not built.exists():
        built.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-O3", "-std=c++17", f"-arch={architecture}", "-shared", "-Xcompiler=-fPIC"]
        subprocess.run(["nvcc", *flags, str(source), "-o", str(built)], check=True)
    return ctypes.CDLL(str(built))


def check_status(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"CUDA status {status}")


def floor_us(stopwatch: Stopwatch, size: int, count: int) -> float:
    """The fastest of several kernels that only read `size` bytes."""
    copies = [torch.randint(0, 255, (size + 16,), dtype=torch.uint8, device="cuda") for _ in range(count)]
    sink = torch.zeros(1, dtype=torch.int32, device="cuda")
    units = torch.cuda.get_device_properties(sink.device).multi_processor_count

    def read(unroll: int, blocks_a_unit: int, data: torch.Tensor) -> None:
        arguments = (address(data), ctypes.c_size_t(size), address(sink), unroll, blocks_a_unit * units)
        check_status(library().read_floor(*arguments, current_stream()))

    return min(stopwatch.time_us(functools.partial(read, *launch), copies, FLOOR_REPLAYS) for launch in FLOOR_LAUNCHES)


def cub_rows(op: str, dtype: str, rows: int, length: int) -> Call | None:
    """CUB's reduction of each row of a matrix, if native.cu has one for this operator and type."""
    if op not in CUB_OPS or dtype not in CUB_TYPES:
        return None
    output = torch.empty(rows * 8 + 32, dtype=torch.uint8, device="cuda")
    workspace = torch.empty(CUB_WORKSPACE_BYTES, dtype=torch.uint8, device="cuda")

    def call(inputs: Buffers) -> torch.Tensor:
        choice = (CUB_OPS.index(op), CUB_TYPES.index(dtype))
        matrix = (address(inputs[0]), ctypes.c_int64(rows), ctypes.c_int64(length))
        memory = (address(output), address(workspace), ctypes.c_size_t(CUB_WORKSPACE_BYTES))
        check_status(library().cub_rows(*choice, *matrix, *memory, current_stream()))
        return output

    return call
