"""The output layer and its cross-entropy as one operation that never holds all the logits."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from counterfoil.networks.hardware import product_type

_LOGITS_AT_ONCE = 1 << 23
_LOGITS_IN_CACHE = 1 << 20


def softmax_loss(
    hidden: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, scales: Tensor
) -> Tensor:
    """The sum over rows of -scale * log softmax(weight @ hidden + bias)[target].

    hidden [rows, width], weight [vocabulary, width], bias [vocabulary], targets and scales [rows].
    """
    apply: Callable[..., Tensor] = _SoftmaxLoss.apply
    return apply(hidden.to(product_type(weight)), weight, bias, targets, scales)


@torch.no_grad()
def target_log_probabilities(
    hidden: Tensor, weight: Tensor, bias: Tensor, targets: Tensor
) -> Tensor:
    """log softmax(weight @ hidden + bias)[target] for each row: [rows]."""
    found = torch.empty(len(hidden), device=hidden.device)
    hidden, weight, bias = (each.to(product_type(weight)) for each in (hidden, weight, bias))
    at_once = _LOGITS_IN_CACHE if hidden.is_cpu else _LOGITS_AT_ONCE
    for rows in _chunks(len(hidden), at_once // len(weight)):
        logits = torch.addmm(bias, hidden[rows], weight.T)
        found[rows] = logits.log_softmax(1, torch.float32).gather(1, targets[rows, None])[:, 0]
    return found


def _chunks(rows: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, start + size) for start in range(0, rows, size)]


class _SoftmaxLoss(torch.autograd.Function):
    """Finds the gradients in the forward pass, while each chunk's probabilities are in cache."""

    @staticmethod
    def forward(
        context: Any, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, scales: Tensor
    ) -> Tensor:
        cast_weight, cast_bias = weight.to(hidden.dtype), bias.to(hidden.dtype)
        cast_scales = scales.to(hidden.dtype)[:, None]
        loss = scales.new_zeros(())
        by_hidden = torch.empty_like(hidden)
        totals: list[Tensor] = []
        for rows in _chunks(len(hidden), _LOGITS_AT_ONCE // len(weight)):
            errors = torch.addmm(cast_bias, hidden[rows], cast_weight.T)
            torch.softmax(errors, 1, out=errors)
            picked = errors.gather(1, targets[rows, None])
            loss -= (scales[rows] * picked[:, 0].to(loss.dtype).clamp(min=1e-30).log()).sum()
            errors.scatter_(1, targets[rows, None], picked - 1)
            by_hidden[rows] = errors @ cast_weight * cast_scales[rows]
            parts = errors.T @ (hidden[rows] * cast_scales[rows]), (cast_scales[rows].T @ errors)[0]
            if totals:
                totals = [total.add_(part) for total, part in zip(totals, parts, strict=True)]
            else:
                totals = [part.to(weight.dtype) for part in parts]
        context.gradients = by_hidden, *totals
        return loss

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = context.gradients
        del context.gradients  # They are scaled in place, so a second pass must fail.
        return *(gradient.mul_(outer[0]) for gradient in gradients), None, None
