"""Adding eight floats in one instruction, from inside a kernel.

Rows of weights are so short that a compiled loop spends longer on set-up than on adding.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 8


def _add_lanes(typing: Any, total: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
    """`total.flat[at:at + 8] += factor * source.flat[start:start + 8]`, with no bounds check."""
    if any(array.dtype != types.float32 or array.layout != "C" for array in (total, source)):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def lanes_of(argument: int) -> Any:
            array = context.make_array(signature.args[argument])(
                context, builder, arguments[argument]
            )
            first = builder.gep(array.data, [arguments[argument + 1]])
            return builder.bitcast(first, vector.as_pointer())

        undefined = ir.Constant(vector, None)
        in_first_lane = builder.insert_element(undefined, arguments[4], ir.IntType(32)(0))
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES)
        factors = builder.shuffle_vector(in_first_lane, undefined, first_lane)
        target = lanes_of(0)
        addend = builder.fmul(factors, builder.load(lanes_of(2), align=4))
        builder.store(builder.fadd(builder.load(target, align=4), addend), target, align=4)

    return types.void(total, types.intp, source, types.intp, types.float32), generate


add_lanes: Any = intrinsic(_add_lanes)
