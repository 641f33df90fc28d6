"""Eight floats as one value inside a kernel, with `+`, `*` and `max`, sums of products of
16-bit integers, and a hint to the cache.

Rows of weights and of tags are so short that a compiled loop spends longer on set-up than on
arithmetic. Places are flat indices into C-ordered arrays, and nothing checks their bounds.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

LANES = 8
INT_LANES = 16
_CACHE_LINE = 64
_INT = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: types.Number) -> None:
        super().__init__(f"lanes({dtype})")
        self.dtype = dtype
        self.count = INT_LANES if isinstance(dtype, types.Integer) else LANES


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count)
        super().__init__(manager, lanes, vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the address of `array.flat[at]`, which are the first two arguments."""
    if signature.args[0].layout != "C":
        raise TypeError(f"Only C-ordered arrays have lanes, not {signature.args[0]}.")
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _places(numbers: Sequence[int]) -> Any:
    return ir.VectorType(_INT, len(numbers))(list(numbers))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    """Return the value as lanes. A number fills every lane, and narrower floats are widened."""
    vector = context.get_value_type(lanes)
    if isinstance(kind, _Lanes):
        return builder.fpext(value, vector)
    number, undefined = context.cast(builder, value, kind, lanes.dtype), vector(None)
    first = builder.insert_element(undefined, number, _INT(0))
    return builder.shuffle_vector(first, undefined, _places([0] * lanes.count))


def _load(typing: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, pointer), align=4)

    return _Lanes(array.dtype)(array, types.intp), generate


def _store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        vector = context.get_value_type(_Lanes(array.dtype))
        value = builder.fptrunc(arguments[2], vector)  # nothing, if the types are the same
        builder.store(value, builder.bitcast(address, vector.as_pointer()), align=4)

    return types.void(array, types.intp, lanes), generate


def _filled(typing: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], number, signature.return_type)

    return _Lanes(number)(number), generate


def _lane_sum(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.extract_element(arguments[0], _INT(lane)) for lane in range(LANES)]
        while half := len(parts) // 2:
            parts = list(map(builder.fadd, parts[:half], parts[half:]))
        return parts[0]

    return lanes.dtype(lanes), generate


def _pair_products(typing: Any, weights: Any, at: Any, pairs: Any, pair: Any) -> Any:
    """Set lane i to `weights[at + 2i] * pairs[pair] + weights[at + 2i + 1] * pairs[pair + 1]`.

    LLVM knows this pattern, and gives it one instruction where a CPU has it.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * INT_LANES) for bits in (16, 32))
        address = _address(context, builder, signature, arguments)
        row = builder.load(builder.bitcast(address, narrow.as_pointer()), align=2)
        source = context.make_array(pairs)(context, builder, arguments[2]).data
        pair = builder.bitcast(builder.gep(source, [arguments[3]]), _INT.as_pointer())
        both = builder.load(pair, align=2)
        repeated = _as_lanes(context, builder, both, types.int32, signature.return_type)
        factors = row, builder.bitcast(repeated, narrow)
        products = builder.mul(*(builder.sext(factor, wide) for factor in factors))
        halves = (_places(range(first, 2 * INT_LANES, 2)) for first in (0, 1))
        return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))

    return _Lanes(types.int32)(weights, types.intp, pairs, types.intp), generate


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if isinstance(a.type.element, ir.IntType) else builder.fadd(a, b)


def _prefetch(typing: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, every_level, data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [address, for_reading, every_level, data])

    return types.void(array, types.intp), generate


def _define(function: Any, operation: Any) -> None:
    """Define `function(lanes, other)`, in the precision of `lanes`. `other` may be a number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = _as_lanes(context, builder, arguments[1], signature.args[1], signature.args[0])
        return operation(builder, arguments[0], other)

    type_callable(function)(lambda _: lambda a, b: a if isinstance(a, _Lanes) else None)
    lower_builtin(function, _Lanes, types.Any)(generate)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
filled: Any = intrinsic(_filled)
lane_sum: Any = intrinsic(_lane_sum)
pair_products: Any = intrinsic(_pair_products)
prefetch: Any = intrinsic(_prefetch)

_define(operator.add, _add)
_define(operator.iadd, _add)
_define(operator.mul, ir.IRBuilder.fmul)
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return an empty array that starts on a cache line. A load across two takes twice as long."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)
