"""Tensors through `__dlpack__`, for frameworks that lack DLPack's C exchange API."""

import sys
from collections.abc import Sequence
from typing import Any, Protocol

_CUDA, _ROCM, _CUDA_MANAGED = 2, 10, 13

# How `__dlpack__` names each kind of GPU's default stream.
_DEFAULT_STREAMS = {_CUDA: 1, _CUDA_MANAGED: 1, _ROCM: 0}


class Tensor(Protocol):
    """Any tensor with DLPack."""

    def __dlpack__(self) -> Any: ...
    def __dlpack_device__(self) -> Any: ...


def export(tensors: Sequence[Any], names: Sequence[str], stream: int | None) -> tuple[tuple[object, ...], int | None]:
    """A capsule for each tensor, and the stream on which they are ready."""
    capsules: list[object] = []
    try:
        for tensor in tensors:
            kind, index = tensor.__dlpack_device__()
            consumer = None
            if kind in _DEFAULT_STREAMS:
                stream = _current_stream(tensor, index) if stream is None else stream
                consumer = stream or _DEFAULT_STREAMS[kind]
            source = tensor.detach() if getattr(tensor, "requires_grad", False) else tensor
            try:
                capsules.append(source.__dlpack__(stream=consumer, max_version=(1, 3)))
            except TypeError:  # It predates DLPack 1.
                capsules.append(source.__dlpack__(stream=consumer))
    except Exception as error:
        name = names[len(capsules)] if len(capsules) < len(names) else "buffers"
        if not hasattr(tensor, "__dlpack__"):
            raise TypeError(f"{name}: it is a {type(tensor).__name__}; pass a tensor with DLPack") from None
        raise ValueError(f"{name}: its framework cannot export it: {error}") from error
    return tuple(capsules), stream


def _current_stream(tensor: object, index: int) -> int:
    """DLPack has no way to ask. Any other framework orders its work before the default stream's."""
    if (torch := sys.modules.get("torch")) and isinstance(tensor, torch.Tensor):
        return int(torch.cuda.current_stream(index).cuda_stream)
    if (cupy := sys.modules.get("cupy")) and isinstance(tensor, cupy.ndarray):
        return int(cupy.cuda.get_current_stream(index).ptr)
    return 0
