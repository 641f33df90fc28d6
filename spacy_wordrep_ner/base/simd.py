"""Eight floats as one value inside a kernel, with `+`, `*` and `max`, and a hint to the cache.

Rows of weights and of tags are so short that a compiled loop spends longer on set-up than on
arithmetic. Places are flat indices into C-ordered arrays, and nothing checks their bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_INT = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        super().__init__(f"lanes({dtype})")
        self.dtype = dtype


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES)
        super().__init__(manager, lanes, vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of `array.flat[at]`, which are the first two arguments."""
    if signature.args[0].layout != "C":
        raise TypeError(f"Only C-ordered arrays have lanes, not {signature.args[0]}.")
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    """A number fills every lane, and narrower floats are widened."""
    vector = context.get_value_type(lanes)
    if isinstance(kind, _Lanes):
        return builder.fpext(value, vector)
    number, undefined = context.cast(builder, value, kind, lanes.dtype), vector(None)
    first = builder.insert_element(undefined, number, _INT(0))
    return builder.shuffle_vector(first, undefined, ir.VectorType(_INT, LANES)([0] * LANES))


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
        value = builder.fptrunc(arguments[2], vector)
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
    """`function(lanes, other)`, in the precision of `lanes`. `other` is lanes or a number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = _as_lanes(context, builder, arguments[1], signature.args[1], signature.args[0])
        return operation(builder, arguments[0], other)

    type_callable(function)(lambda _: lambda a, b: a if isinstance(a, _Lanes) else None)
    lower_builtin(function, _Lanes, types.Any)(generate)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
filled: Any = intrinsic(_filled)
lane_sum: Any = intrinsic(_lane_sum)
prefetch: Any = intrinsic(_prefetch)

_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
