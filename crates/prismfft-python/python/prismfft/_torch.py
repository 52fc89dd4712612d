"""PyTorch's gradients, ``vmap`` and tracing. Whoever holds a tensor has imported PyTorch.

A gradient is another job, made by the pipeline's own rules. It goes through the same autograd
function, and so has a gradient too.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _tree, _types
from ._library import AnyArray, Library, Priority, Runner, check_result
from ._tensors import NAMES, ON_HOST, fast_path, library_of
from ._trace import Job, Trace, gradient, trace_of

PLAIN_TYPES = (Tensor, torch.nn.Parameter)


class PyTorch(Runner):
    def priority_of(self, x: AnyArray) -> Priority:
        return Priority.HOST_TENSOR if x.is_cpu else Priority.GPU_TENSOR

    def library(self, leader: AnyArray) -> Library:
        return library_of(leader)

    def call(
        self,
        job: Job,
        given: Sequence[Any],
        leader: Any,
        numbers: Sequence[Any],
        out: Any,
        threads: int | None,
    ) -> Any:
        operands = given if out is None else [*given, out]
        if _are_plain(operands):
            if (
                len(operands) == 1
                and not numbers
                and (result := fast_path(job, leader)) is not None
            ):
                return result
            return library_of(leader).call(job, given, leader, numbers, out, threads)
        library = library_of(leader)
        tensors = [library.adopt(x, leader) for x in given]
        trace = packed_trace(job, tensors, len(numbers))
        result = trace.result(Apply.apply(Call(job, numbers, threads, trace), *tensors))
        if out is None:
            return result
        library.check_out(out, leader)
        check_result(trace.outputs[0], NAMES.get(out.dtype, str(out.dtype)), out.shape)
        return out.copy_(result)


def packed_trace(job: Job, tensors: Sequence[Tensor], numbers: int) -> Trace:
    """The trace for packed tensors, which says what the job returns for any."""
    layouts = tuple((NAMES[x.dtype], tuple(map(int, x.shape)), None, 0) for x in tensors)
    return trace_of(job, layouts, numbers)


def _are_plain(operands: Sequence[Any]) -> bool:
    """Whether they are concrete, and no autograd, ``torch.func`` or forward mode follows them."""
    if torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0:
        return False
    for x in operands:
        if getattr(x, "requires_grad", False) and torch.is_grad_enabled():
            return False
    return _are_concrete(operands)


def _are_concrete(operands: Sequence[Any]) -> bool:
    """Whether the tensors have memory, and nothing is recording the operators."""
    for x in operands:
        if x.is_meta if type(x) in PLAIN_TYPES else isinstance(x, Tensor):
            return False
    return not (torch._C._len_torch_dispatch_stack() or torch._C._is_tracing())


class Call:
    """All of a call but its tensors. Under the compiler, the numbers are tensors of rank 0."""

    def __init__(
        self, job: Job, numbers: Sequence[Any], threads: int | None, first: Trace | None
    ) -> None:
        self.job, self.numbers, self.threads = job, numbers, threads
        # It holds the recording that the gradient replays, whatever leaves the cache.
        self.first = first

    def of(self, job: Job) -> "Call":
        return Call(job, self.numbers, self.threads, self.first)

    def run(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """The job's outputs."""
        leader, numbers = tensors[0], [float(number) for number in self.numbers]
        result = library_of(leader).call(self.job, tensors, leader, numbers, None, self.threads)
        return [leaf for leaf in _tree.leaves(result) if isinstance(leaf, Tensor)]


# The jobs that PyTorch's graphs hold, by the name that each has there.
_JOBS: dict[str, Job] = {}
_NUMBERS: dict[Job, int] = {}
_counter = itertools.count()


@torch.library.custom_op("prismfft::run", mutates_args=(), tags=[torch.Tag.needs_exact_strides])
def _operator(name: str, tensors: list[Tensor], numbers: list[Tensor]) -> list[Tensor]:
    return Call(_JOBS[name], numbers, None, None).run(tensors)


@_operator.register_fake
def _(name: str, tensors: list[Tensor], numbers: list[Tensor]) -> list[Tensor]:
    layouts = tuple(
        (NAMES[x.dtype], tuple(map(int, x.shape)), tuple(map(int, x.stride())), 0) for x in tensors
    )
    trace = trace_of(_JOBS[name], layouts, len(numbers))
    return [ON_HOST.empty(output, tensors[0]) for output in trace.outputs]


def _record(call: Call, tensors: Sequence[Tensor]) -> list[Tensor]:
    """Runs a call as an operator, which a graph can hold."""
    outputs = packed_trace(call.job, tensors, len(call.numbers)).outputs
    # The compiler keeps graphs between processes, where the same number may be another job's.
    name = f"{_NUMBERS.setdefault(call.job, next(_counter))} {[tuple(each) for each in outputs]}"
    _JOBS[name] = call.job
    numbers = [
        torch.as_tensor(number, dtype=torch.float64, device="cpu") for number in call.numbers
    ]
    results: list[Tensor] = _operator(name, list(tensors), numbers)
    return results


def _placeholder(shape: Sequence[int], dtype: Any, device: Any) -> Tensor:
    """A tensor that no job reads."""
    return torch.empty((), dtype=dtype, device=device).expand(shape)


def _present(tensors: Sequence[Tensor | None]) -> dict[int, Tensor]:
    return {index: x for index, x in enumerate(tensors) if x is not None}


class Apply(torch.autograd.Function):
    @staticmethod
    def forward(call: Call, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(call.run(tensors) if _are_concrete(tensors) else _record(call, tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        ctx.call, *tensors = inputs
        ctx.inputs, ctx.outputs = (
            [(x.shape, x.dtype, x.device) for x in each] for each in (tensors, output)
        )
        ctx.inexact = [index for index, y in enumerate(output) if _types.is_inexact(NAMES[y.dtype])]
        ctx.mark_non_differentiable(*(y for n, y in enumerate(output) if n not in ctx.inexact))
        ctx.set_materialize_grads(False)
        if not ctx.call.job[0].is_linear:
            ctx.save_for_backward(*tensors)
            ctx.save_for_forward(*tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        seeds, tensors = _present(gradients), _inputs(ctx)
        wanted = [index for index, is_needed in enumerate(ctx.needs_input_grad[1:]) if is_needed]
        found = {}
        if seeds:
            call = ctx.call.of(gradient(ctx.call.job, len(tensors), list(seeds), wanted))
            found = dict(zip(wanted, _apply(call, *tensors, *seeds.values()), strict=True))
        return None, *map(found.get, range(len(tensors)))

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> tuple[Tensor | None, ...]:
        """The gradient is linear in its seeds, and its transpose is the derivative."""
        given, tensors = _present(tangents), _inputs(ctx)
        seeds = [_placeholder(*ctx.outputs[index]) for index in ctx.inexact]
        backward, count = (
            gradient(ctx.call.job, len(tensors), ctx.inexact, list(given)),
            len(tensors) + len(seeds),
        )
        forward = gradient(backward, count, range(len(given)), range(len(tensors), count))
        results = _apply(ctx.call.of(forward), *tensors, *seeds, *given.values()) if seeds else ()
        return tuple(map(dict(zip(ctx.inexact, results, strict=True)).get, range(len(ctx.outputs))))

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], call: Call, *tensors: Tensor) -> Any:
        batched = [
            x.expand(info.batch_size, *x.shape) if axis is None else x.movedim(axis, 0)
            for x, axis in zip(tensors, axes[1:], strict=True)
        ]
        function, settings, depth = call.job
        results = _apply(call.of((function, settings, depth + 1)), *batched)
        return results, (0,) * len(results)


def _inputs(ctx: Any) -> Sequence[Tensor]:
    return ctx.saved_tensors or [_placeholder(*each) for each in ctx.inputs]


def _apply(call: Call, *tensors: Tensor) -> tuple[Tensor, ...]:
    """Gradients may come conjugated by a flag."""
    if any(map(torch._C._functorch.is_legacy_batchedtensor, tensors)):
        raise TypeError("prismfft has no vectorize=True or is_grads_batched=True: use torch.func")
    results: tuple[Tensor, ...] = Apply.apply(call, *(ON_HOST.adopt(x, x) for x in tensors))
    return results
