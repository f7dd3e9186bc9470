"""Plans split GPU kernels, and runs them on the tensors of PyTorch, NumPy or any other framework with DLPack."""

import json
import math
import os
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from splitplan import _dlpack, _native
from splitplan._dlpack import Tensor
from splitplan._native import NoGpuError

__all__ = ["Buffer", "NoGpuError", "Op", "Tensor", "__version__", "plan"]
__version__: str = _native.version

# As NumPy and PyTorch take them. By name, float and int would be C's.
_BUILTIN_DTYPES: dict[type, str] = {float: "f64", int: "i64", complex: "complex128"}


def plan(problem: Mapping[str, Any] | None = None, /, **keys: Any) -> dict[str, Any]:
    """The plan that `splitplan plan` prints. It needs no GPU.

    The problem's keys come as keywords, as a mapping, or both. Raises ValueError if the problem is bad.
    """
    planned: dict[str, Any] = json.loads(_native.plan(json.dumps(_request(problem, keys))))
    return planned


class Buffer(NamedTuple):
    """One operand of an op. Strides are in elements."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_output: bool


class Op:
    """A problem or a saved plan, compiled for the current GPU, or with `backend="emulator"` for the CPU.

    It takes its keys as `plan` does. Raises ValueError if they are bad, and NoGpuError if there is no GPU.
    """

    buffers: tuple[Buffer, ...]
    """The tensors that a call takes, in order."""

    def __init__(self, problem: Mapping[str, Any] | None = None, /, **keys: Any) -> None:
        request = _request(problem, keys)
        self._handle, self._plan, buffers = _native.create(json.dumps(request))
        self.buffers = tuple(Buffer(*buffer) for buffer in buffers)
        self._names = tuple(buffer.name for buffer in self.buffers)
        self._is_output = tuple(buffer.is_output for buffer in self.buffers)
        # What makes this op again, in this process or another.
        self._recipe = json.dumps({**self.plan, "backend": request.get("backend")})

    @property
    def plan(self) -> dict[str, Any]:
        """The plan that the op runs, which `Op` takes."""
        planned: dict[str, Any] = json.loads(self._plan)
        return planned

    def __call__(self, *tensors: Tensor, stream: int | None = None) -> None:
        """Enqueues the op on the current stream of the tensors' framework, or on the stream with that handle.

        Raises ValueError, which names the buffer, if a tensor has the wrong device, type, shape or strides.
        """
        torch = sys.modules.get("torch")
        if torch is not None and torch.compiler.is_compiling():
            from splitplan import _torch  # noqa: PLC0415 - it imports PyTorch.

            _torch.trace(self, tensors, stream)
        else:
            self._enqueue(tensors, stream)

    def _enqueue(self, tensors: tuple[Tensor, ...], stream: int | None) -> None:
        if not _native.run(self._handle, tensors, stream):
            capsules, stream = _dlpack.export(tensors, self._names, stream)
            _native.run_capsules(self._handle, capsules, stream)

    def __reduce__(self) -> tuple[type["Op"], tuple[Any]]:
        return Op, (json.loads(self._recipe),)

    def __repr__(self) -> str:
        operands = ", ".join(f"{buffer.name}: {buffer.dtype}{list(buffer.shape)}" for buffer in self.buffers)
        return f"<splitplan.Op {self.plan['problem']['op']}({operands})>"


def _request(problem: Mapping[str, Any] | None, keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _plain(value) for key, value in {**(problem or {}), **keys}.items()}


def _plain(value: Any) -> Any:
    """The value as JSON can hold it: frameworks have their own shapes, numbers and dtypes."""
    if isinstance(value, type):  # Such as numpy.float32.
        return _BUILTIN_DTYPES.get(value, value.__name__)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return _request(value, {})
    if isinstance(value, (list, tuple, range, set, frozenset)):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, (int, str)) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
