"""The inner loop: one pass over a window's pixels against all kernels at once.

It is written as vector instructions because Numba vectorises neither short rows nor several sums of one loop well.
LLVM maps the 16 lanes on whatever the processor has, and the order of the sums is fixed, so the result does not depend
on where a frame lies in memory.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
SLOPE_X, SLOPE_Y, CURVE_XX, CURVE_XY, CURVE_YX, CURVE_YY, BEAD, DISC, SQUARES, BRIGHTEST = range(10)
KERNELS = DISC + 1


@intrinsic
def _project(_: Any, data: Any, origin: Any, runs: Any, kernels: Any, node: Any, level: Any, wide: Any) -> Any:
    """Sums of `pixel - level` against `kernels[node]`, then the sum of its squares and its maximum within the disc.

    `data` holds the bytes of pixels that are 16 bits if `wide`, else 8. Run i is the LANES pixels from
    `origin + runs[i]`, and `kernels[node, i]` has shape (KERNELS, LANES). The kernels are 16-bit
    integers, since fetching them is what takes the time. Nothing checks the bounds.
    """
    signature = types.UniTuple(types.float64, KERNELS + 2)(
        data, types.intp, runs, kernels, types.intp, types.float32, types.boolean
    )

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data, origin, runs, kernels, node, level, wide = (
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        vector, index = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)

        def shuffle(value: Any, lanes: list[int]) -> Any:
            return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(index, LANES), lanes))

        def load(pointer: Any, kind: Any, offset: Any) -> Any:
            first = builder.gep(builder.bitcast(pointer, kind.as_pointer()), [offset])
            return builder.load(builder.bitcast(first, ir.VectorType(kind, LANES).as_pointer()), align=1)

        def larger(a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", a, b), a, b)

        zero = ir.Constant(vector, None)
        levels = shuffle(builder.insert_element(zero, level, index(0)), [0] * LANES)
        sums = [cgutils.alloca_once_value(builder, zero) for _ in range(KERNELS + 2)]

        def accumulate(slot: int, a: Any, b: Any) -> None:
            product = builder.fmul(a, b, flags=["contract"])
            builder.store(builder.fadd(builder.load(sums[slot]), product, flags=["contract"]), sums[slot])

        def sweep(bits: int) -> None:
            with cgutils.for_range(builder, runs.nitems) as loop:
                start = builder.add(origin, builder.load(builder.gep(runs.data, [loop.index])))
                pixels = builder.fsub(builder.uitofp(load(data.data, ir.IntType(bits), start), vector), levels)
                block = builder.mul(builder.add(builder.mul(node, runs.nitems), loop.index), node.type(KERNELS * LANES))
                for slot in range(KERNELS):
                    stored = load(kernels.data, ir.IntType(16), builder.add(block, node.type(slot * LANES)))
                    weights = builder.sitofp(stored, vector)
                    accumulate(slot, pixels, weights)
                    if slot == DISC:
                        inside = builder.fmul(pixels, weights)
                        accumulate(SQUARES, inside, pixels)
                        builder.store(larger(inside, builder.load(sums[BRIGHTEST])), sums[BRIGHTEST])

        with builder.if_else(wide) as (sixteen, eight):
            with sixteen:
                sweep(16)
            with eight:
                sweep(8)

        totals = []
        for slot, pointer in enumerate(sums):
            value = builder.load(pointer)
            for half in (8, 4, 2, 1):
                other = shuffle(value, [lane ^ half for lane in range(LANES)])
                value = larger(value, other) if slot == BRIGHTEST else builder.fadd(value, other)
            totals.append(builder.fpext(builder.extract_element(value, index(0)), ir.DoubleType()))
        return context.make_tuple(builder, signature.return_type, totals)

    return signature, generate


project: Any = _project
