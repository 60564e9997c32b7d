"""The inner loop: one pass over a window's pixels against all kernels at once.

It is written as vector instructions because Numba vectorises neither short rows nor several sums of one loop well.
LLVM maps the lanes on whatever the processor has, and the order of the sums is fixed, so the result does not depend
on where a frame lies in memory. One half of each vector holds an even row of the window and the other an odd one, so
the two sets of rows are tracked apart at no further cost.
"""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .lanes import shuffled

RUN = 16
LANES = 2 * RUN
SLOPE_X, SLOPE_Y, DECOY, CURVE_XX, CURVE_XY, CURVE_YX, CURVE_YY, HEIGHT, BEAD = range(9)
KERNELS = BEAD + 1
TOTAL, SQUARES, SPLIT_X, SPLIT_Y, BRIGHTEST = range(KERNELS, KERNELS + 5)
SPAN = 2**15 - 1
"""Pixels that are further than this from the level count as if they were this far."""


@intrinsic
def _project(
    _: Any, data: Any, origin: Any, runs: Any, disc: Any, kernels: Any, node: Any, level: Any, wide: Any
) -> Any:
    """Sums of `pixel - level` against `kernels[node]`; its sum and that of its squares within the disc; the even rows'
    share of each slope less the odd rows'; and the brightest pixel.

    `data` holds the bytes of pixels that are 16 bits if `wide`, else 8. Vector i is the RUN pixels from
    `origin + runs[i, 0]` and those from `origin + runs[i, 1]`. `disc[i]` is 1 for its lanes that count, and
    `kernels[node, i]` has shape (KERNELS, LANES). Both are 16-bit integers. Nothing checks the bounds.
    """
    signature = types.UniTuple(types.float64, BRIGHTEST + 1)(
        data, types.intp, runs, disc, kernels, types.intp, types.intp, types.boolean
    )

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data, origin, runs, disc, kernels, node, level, wide = (
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        short, index, count = ir.IntType(16), ir.IntType(32), node.type
        shorts, floats = ir.VectorType(short, LANES), ir.VectorType(ir.FloatType(), RUN)

        shuffle = partial(shuffled, builder)

        def load(pointer: Any, kind: Any, offset: Any, lanes: int) -> Any:
            first = builder.gep(builder.bitcast(pointer, kind.as_pointer()), [offset])
            return builder.load(builder.bitcast(first, ir.VectorType(kind, lanes).as_pointer()), align=1)

        def pick(order: str, a: Any, b: Any) -> Any:
            return builder.select(builder.icmp_unsigned(order, a, b), a, b)

        def everywhere(value: Any) -> Any:
            lane = builder.insert_element(ir.Constant(shorts, None), builder.trunc(value, short), index(0))
            return shuffle(lane, [0] * LANES)

        levels = everywhere(level)
        lowest = everywhere(builder.sub(pick(">", level, count(SPAN)), count(SPAN)))
        highest = everywhere(pick("<", builder.add(level, count(SPAN)), count(2**16 - 1)))
        sums = [cgutils.alloca_once_value(builder, ir.Constant(floats, None)) for _ in range(SQUARES + 1)]
        brightest = cgutils.alloca_once_value(builder, ir.Constant(shorts, None))
        vectors = builder.extract_value(runs.shape, 0)

        def accumulate(slot: int, a: Any, b: Any) -> None:
            """Processors multiply 16-bit integers and add neighbouring products in one instruction."""
            product = builder.mul(*(builder.sext(factor, ir.VectorType(index, LANES)) for factor in (a, b)))
            pairs = builder.add(shuffle(product, range(0, LANES, 2)), shuffle(product, range(1, LANES, 2)))
            builder.store(builder.fadd(builder.load(sums[slot]), builder.sitofp(pairs, floats)), sums[slot])

        def sweep(bits: int) -> None:
            with cgutils.for_range(builder, vectors) as loop:
                places = (builder.add(builder.shl(loop.index, count(1)), count(half)) for half in range(2))
                starts = (builder.add(origin, builder.load(builder.gep(runs.data, [place]))) for place in places)
                even, odd = (load(data.data, ir.IntType(bits), start, RUN) for start in starts)
                stored = builder.zext(shuffle(even, range(LANES), odd), shorts)
                pixels = builder.sub(pick("<", pick(">", stored, lowest), highest) if bits > 8 else stored, levels)
                block = builder.mul(builder.add(builder.mul(node, vectors), loop.index), count(KERNELS * LANES))
                for slot in range(KERNELS):
                    accumulate(slot, pixels, load(kernels.data, short, builder.add(block, count(slot * LANES)), LANES))
                inside = load(disc.data, short, builder.mul(loop.index, count(LANES)), LANES)
                accumulate(TOTAL, pixels, inside)
                accumulate(SQUARES, pixels, builder.mul(pixels, inside))
                builder.store(pick(">", builder.mul(stored, inside), builder.load(brightest)), brightest)

        with builder.if_else(wide) as (sixteen, eight):
            with sixteen:
                sweep(16)
            with eight:
                sweep(8)

        def fold(value: Any, first: Any, later: Any) -> Any:
            """Combine the two halves of a vector by `first`, and then the halves of the result by `later`."""
            while (half := value.type.count // 2) > 0:
                value, first = first(shuffle(value, range(half)), shuffle(value, range(half, 2 * half))), later
            return builder.extract_element(value, index(0))

        def larger(a: Any, b: Any) -> Any:
            return pick(">", a, b)

        totals = [fold(builder.load(pointer), builder.fadd, builder.fadd) for pointer in sums]
        totals += [fold(builder.load(sums[slot]), builder.fsub, builder.fadd) for slot in (SLOPE_X, SLOPE_Y)]
        totals = [builder.fpext(total, ir.DoubleType()) for total in totals]
        totals.append(builder.uitofp(fold(builder.load(brightest), larger, larger), ir.DoubleType()))
        return context.make_tuple(builder, signature.return_type, totals)

    return signature, generate


project: Any = _project
