"""Where networks run, and in what precision."""

from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Self

import torch

from counterfoil.errors import CounterfoilError
from counterfoil.networks.graphs import fixes_shapes

Precision = Literal["auto", "float32"]


class Hardware(NamedTuple):
    """A device, and the type that its matrix products use. Weights are always float32."""

    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(
        cls, device: str | None = None, precision: Precision = "auto", threads: int | None = None
    ) -> Self:
        """The named device, or else a GPU if there is one; bfloat16 where that is native."""
        if threads:
            torch.set_num_threads(threads)
        gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        available = ["cuda", *gpus, "cpu"] if gpus else ["cpu"]
        if device is not None and device not in available:
            raise CounterfoilError(f"there is no device {device!r}. Use: {', '.join(available)}")
        chosen = torch.device(device or available[0])
        halved = precision == "auto" and _has_bfloat16(chosen)
        return cls(chosen, torch.bfloat16 if halved else torch.float32)

    def autocast(self) -> AbstractContextManager[object]:
        # A graph would go on reading a cached copy of a weight after it was freed.
        halved, cached = self.dtype == torch.bfloat16, not fixes_shapes(self.device)
        return torch.autocast(self.device.type, torch.bfloat16, halved, cached)


def product_type(operand: torch.Tensor) -> torch.dtype:
    """The type in which a matrix product would take this, here and now."""
    device = operand.device.type
    halved = device != "meta" and torch.is_autocast_enabled(device)
    return torch.get_autocast_dtype(device) if halved else operand.dtype


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # oneDNN says yes where it only emulates bfloat16, and the processor says yes where oneDNN
    # has been limited to AVX2, so both must agree.
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())
