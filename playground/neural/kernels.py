"""Faster float32 CPU kernels for some layers.

On x86, torch's default matrix product is MKL's, which on AMD processors takes twice as long as
oneDNN's. GPT-2 computes its activation in eight passes over memory, where torch's GELU needs one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

Forward = Callable[[torch.Tensor], torch.Tensor]


class FastKernels:
    """Replacement `forward` functions for a network's layers, active within `patch_layers()`."""

    def __init__(self, network: torch.nn.Module) -> None:
        is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        is_supported = (
            is_x86 and torch.backends.mkldnn.is_available() and network.device.type == "cpu"
        )
        layers = network.modules() if is_supported else ()
        self._forward_by_layer = {
            layer: forward for layer in layers if (forward := _build_fast_forward(layer))
        }

    @contextmanager
    def patch_layers(self) -> Iterator[None]:
        """Use the fast kernels for the duration of the context."""
        for layer, forward in self._forward_by_layer.items():
            vars(layer)["forward"] = forward
        try:
            yield
        finally:
            for layer in self._forward_by_layer:
                del vars(layer)["forward"]


def _build_fast_forward(layer: torch.nn.Module) -> Forward | None:
    if type(layer) is NewGELUActivation:
        return partial(torch.nn.functional.gelu, approximate="tanh")
    if type(layer) in (torch.nn.Linear, Conv1D):
        return partial(
            _apply_linear, layer.weight.T if type(layer) is Conv1D else layer.weight, layer.bias
        )
    return None


def _apply_linear(weight: torch.Tensor, bias: torch.Tensor | None, x: torch.Tensor) -> torch.Tensor:
    if x.numel() == x.shape[-1]:
        # A single row uses another kernel that rounds differently, which could change a replay.
        return _apply_linear(weight, bias, x.reshape(1, -1).repeat(2, 1))[0].view(*x.shape[:-1], -1)
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
