"""A numba SIMD vector of eight floats, with which the kernel runs eight filters in parallel.

A filter's steps depend on each other, which leaves the compiler nothing to vectorise by itself. LLVM turns this type
into whichever vector instructions the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANE_COUNT = 8
_intrinsic: Any = intrinsic  # its own annotations count the typing context among a caller's arguments
_VECTOR = ir.VectorType(ir.DoubleType(), LANE_COUNT)


class _SimdType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_SIMD_TYPE = _SimdType()


@register_model(_SimdType)
class _SimdDataModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _SimdType) -> None:
        super().__init__(manager, kind, _VECTOR)


def allocate_vectors(*shape: int) -> np.ndarray:
    """Return zeros of shape (*shape, LANE_COUNT), aligned for vector instructions."""
    size = LANE_COUNT
    for length in shape:
        size *= length
    memory = np.zeros(size + LANE_COUNT)
    start = -memory.ctypes.data // memory.itemsize % LANE_COUNT
    return memory[start : start + size].reshape(*shape, LANE_COUNT)


@_intrinsic
def get_vectors(_: Any, array: Any, index: Any) -> Any:
    """Return `array[index]` as a pointer to vectors. `array` is three-dimensional, from `allocate_vectors`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.shape, 1))
        return builder.gep(builder.bitcast(view.data, _VECTOR.as_pointer()), [offset])

    return types.CPointer(_SIMD_TYPE)(array, types.intp), generate_code


@_intrinsic
def broadcast_scalar(_: Any, number: Any) -> Any:

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANE_COUNT)(None))

    return _SIMD_TYPE(types.float64), generate_code


@_intrinsic
def get_lane(_: Any, value: Any, index: Any) -> Any:

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return types.float64(_SIMD_TYPE, types.intp), generate_code


@_intrinsic
def replace_lane(_: Any, value: Any, index: Any, number: Any) -> Any:

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.insert_element(arguments[0], arguments[2], arguments[1])

    return _SIMD_TYPE(_SIMD_TYPE, types.intp, types.float64), generate_code


@_intrinsic
def sum_lanes(_: Any, value: Any) -> Any:

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.extract_element(arguments[0], ir.IntType(32)(index)) for index in range(LANE_COUNT)]
        while len(parts) > 1:
            parts = [builder.fadd(*parts[index : index + 2]) for index in range(0, len(parts), 2)]
        return parts[0]

    return types.float64(_SIMD_TYPE), generate_code


def _register_operator(instruction: str, operation: Callable[[Any, Any], Any]) -> None:
    @type_callable(operation)
    def _infer_type(_: Any) -> Any:
        return lambda left, right: _SIMD_TYPE if left == right == _SIMD_TYPE else None

    @lower_builtin(operation, _SIMD_TYPE, _SIMD_TYPE)
    def _generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))


for _instruction, _name in (("fadd", "add"), ("fsub", "sub"), ("fmul", "mul"), ("fdiv", "truediv")):
    _register_operator(_instruction, getattr(operator, _name))
    _register_operator(_instruction, getattr(operator, f"i{_name}"))
