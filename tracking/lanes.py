"""A row of neighbouring pixels as one number, which kernels add and multiply in single instructions.

Numba does not vectorise loops as short as a window's rows. LLVM maps the lanes on whatever the processor has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_FLOATS, _INDEX = ir.VectorType(ir.FloatType(), WIDTH), ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(operation, _Lanes, _Lanes)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values, flags=("contract",))
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def shuffled(builder: Any, first: Any, lanes: Any, second: Any = None) -> Any:
    order = ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, order)


def _repeated(builder: Any, value: Any) -> Any:
    lane = builder.insert_element(ir.Constant(_FLOATS, None), builder.fptrunc(value, ir.FloatType()), _INDEX(0))
    return shuffled(builder, lane, [0] * WIDTH)


@intrinsic
def _same(_: Any, value: Any) -> Any:
    return _LANES(types.float64), lambda _, builder, __, values: _repeated(builder, values[0])


@intrinsic
def _counting(_: Any, first: Any) -> Any:
    steps = ir.Constant(_FLOATS, [float(lane) for lane in range(WIDTH)])
    return _LANES(types.float64), lambda _, builder, __, values: builder.fadd(_repeated(builder, values[0]), steps)


@intrinsic
def _positive(_: Any, lanes: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        zero = ir.Constant(_FLOATS, None)
        return builder.select(builder.fcmp_ordered(">", values[0], zero), values[0], zero)

    return _LANES(_LANES), generate


@intrinsic
def _total(_: Any, lanes: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (value,) = values
        while half := value.type.count // 2:
            value = builder.fadd(shuffled(builder, value, range(half)), shuffled(builder, value, range(half, 2 * half)))
        return builder.fpext(builder.extract_element(value, _INDEX(0)), ir.DoubleType())

    return types.float64(_LANES), generate


@intrinsic
def _pixels(_: Any, data: Any, wide: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        array, wide, first = context.make_array(data)(context, builder, values[0]), *values[1:]
        count, shorts = first.type, ir.VectorType(ir.IntType(16), WIDTH)
        shift = builder.zext(wide, count)
        start = builder.shl(first, shift)
        left, source = builder.sub(array.nitems, start), builder.gep(array.data, [start])
        # At the end of the data, what is left goes through a buffer, so that nothing beyond it is read.
        buffer = builder.bitcast(cgutils.alloca_once(builder, shorts, zfill=False), source.type)
        short = builder.icmp_signed("<", left, builder.shl(count(WIDTH), shift))
        with builder.if_then(short, likely=False):
            cgutils.memset(builder, buffer, count(2 * WIDTH), 0)
            cgutils.raw_memcpy(builder, buffer, source, left, 1)
        source, loaded = builder.select(short, buffer, source), cgutils.alloca_once(builder, _FLOATS)
        with builder.if_else(wide) as branches:
            for branch, bits in zip(branches, (16, 8), strict=True):
                with branch:
                    pointer = builder.bitcast(source, ir.VectorType(ir.IntType(bits), WIDTH).as_pointer())
                    builder.store(builder.uitofp(builder.load(pointer, align=1), _FLOATS), loaded)
        return builder.load(loaded)

    return _LANES(data, types.boolean, types.intp), generate


same: Any = _same
"""`same(value)` has it in every lane."""
counting: Any = _counting
"""`counting(first)` has first, first + 1, and so on."""
positive: Any = _positive
"""`positive(lanes)` has 0 for each negative one."""
total: Any = _total
"""`total(lanes)` is their sum."""
pixels: Any = _pixels
"""`pixels(data, wide, first)` has WIDTH pixels from that one on, which must lie in the bytes `data`. They are 16 bits
if `wide`, else 8."""
