"""Sixteen numbers side by side, as a type that kernels can compute with.

Operators, `abs`, `min`, `max` and `math.sqrt` work lane by lane, and a plain number counts for
every lane. The compiler fits the lanes to the processor's registers, so results do not depend on
it. Use this where Numba does not vectorise a loop by itself.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model

from trajorg_analysis.jit import kernel

LANES = 16
_ELEMENTS = {
    types.boolean: ir.IntType(1),
    types.int32: ir.IntType(32),
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
}
_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ne: "!="}
# LLVM's instructions for whole numbers and for real ones.
_ARITHMETIC = {
    operator.add: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: (None, "fdiv"),
    operator.and_: ("and_", None),
    operator.xor: ("xor", None),
    operator.lshift: ("shl", None),
    operator.rshift: ("ashr", None),
}


class Lanes(types.Type):
    """Numba's type of the sixteen numbers, and the code for each operation on them."""

    def __init__(self, dtype: Any, count: int = LANES) -> None:
        super().__init__(f"Lanes({dtype}, {count})")
        self.dtype, self.count, self.real = dtype, count, isinstance(dtype, types.Float)
        self.vector = ir.VectorType(_ELEMENTS[dtype], count)

    def spread(self, context: Any, builder: Any, kind: Any, value: Any) -> Any:
        """`value` itself if it has lanes, or else in every lane."""
        if isinstance(kind, Lanes):
            return value
        number = context.cast(builder, value, kind, self.dtype)
        first = builder.insert_element(self.vector(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), self.count)(None))

    def call(self, builder: Any, name: str, *values: Any, result: Any = None) -> Any:
        """LLVM's function `name` for this type."""
        suffix = f"v{self.count}{'f' if self.real else 'i'}{self.dtype.bitwidth}"
        signature = ir.FunctionType(result or self.vector, [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, signature, name.format(suffix))
        return builder.call(function, values)

    def apply(self, builder: Any, operation: Any, *values: Any) -> Any:
        if operation in _COMPARISONS:
            compare = builder.fcmp_ordered if self.real else builder.icmp_signed
            return compare(_COMPARISONS[operation], *values)
        if operation in (min, max):
            first_wins = operator.lt if operation is min else operator.gt
            return builder.select(self.apply(builder, first_wins, *values), *values)
        if operation in (abs, math.sqrt):
            return self.call(
                builder, "llvm.fabs.{}" if operation is abs else "llvm.sqrt.{}", *values
            )
        return getattr(builder, str(_ARITHMETIC[operation][self.real]))(*values)


register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _common(kinds: Any) -> Any:
    """The one type of lanes among `kinds`, or None."""
    found = {kind for kind in kinds if isinstance(kind, Lanes)}
    return found.pop() if len(found) == 1 else None


def _teach_numba(operation: Any, *patterns: tuple[Any, ...]) -> None:
    class Typing(templates.AbstractTemplate):
        key = operation

        def generic(self, kinds: Any, _: Any) -> Any:
            lanes = _common(kinds)
            if lanes and operation in _COMPARISONS:
                return Lanes(types.boolean, lanes.count)(*kinds)
            return lanes and lanes(*kinds)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _common(signature.args).apply(
            builder, operation, *_operands(context, builder, signature.args, values)
        )

    templates.infer_global(operation)(Typing)
    for pattern in patterns:
        lower_builtin(operation, *pattern)(generate)


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    lanes = _common(kinds)
    return [lanes.spread(context, builder, *each) for each in zip(kinds, values, strict=True)]


for _operation in (*_COMPARISONS, *_ARITHMETIC, min, max):
    _teach_numba(_operation, (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes))
for _operation in (abs, math.sqrt):
    _teach_numba(_operation, (Lanes,))


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0 to 15."""
    lanes = Lanes(types.int32)
    return lanes(), lambda *_: lanes.vector(list(range(LANES)))


@intrinsic
def spread(_: Any, number: Any, dtype: Any) -> Any:
    """`number` in every lane, as `dtype`."""
    lanes = Lanes(dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return lanes.spread(context, builder, signature.args[0], values[0])

    return lanes(number, dtype), generate


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int = LANES) -> Any:
    """That of array.flat[at], where these are the first two arguments."""
    if signature.args[0].layout != "C":
        raise TypeError("lanes need a contiguous array")
    array = context.make_array(signature.args[0])(context, builder, values[0])
    vector = Lanes(signature.args[0].dtype, count).vector
    return builder.bitcast(builder.gep(array.data, [values[1]]), vector.as_pointer())


def _loading(array: Any, count: int) -> Any:
    """The signature and the code of a load of `count` numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, count), align=4)

    return Lanes(array.dtype, count)(array, types.intp), generate


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """array.flat[at : at + 16] of a contiguous array that is long enough."""
    return _loading(array, LANES)


@intrinsic
def load_pair(_: Any, array: Any, at: Any) -> Any:
    """As `load`, for 32 numbers. In a long chain of steps, one half works while the other waits."""
    return _loading(array, 2 * LANES)


@intrinsic
def _load_where(_: Any, array: Any, at: Any, chosen: Any) -> Any:
    lanes = Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = _address(context, builder, signature, values), ir.IntType(32)(4), values[2]
        return lanes.call(builder, "llvm.masked.load.{}.p0", *arguments, lanes.vector(None))

    return lanes(array, types.intp, chosen), generate


@kernel(_nrt=False, forceinline=True)
def load_first(array: Any, at: int, count: int) -> Any:
    """As `load`, but no more than `count` numbers are read. The other lanes are zero."""
    if count >= LANES:  # masks are slow with AVX2
        return load(array, at)
    return _load_where(array, at, lane_numbers() < count)


@intrinsic
def gather(_: Any, array: Any, places: Any) -> Any:
    """array.flat[places], for lanes of places in a contiguous array."""
    lanes = Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        found = lanes.vector(None)
        for lane in map(ir.IntType(32), range(LANES)):
            place = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            found = builder.insert_element(found, builder.load(builder.gep(data, [place])), lane)
        return found

    return lanes(array, places), generate


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write `lanes` from array.flat[at] on, in a contiguous array that is long enough."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, lanes.count)
        builder.store(values[2], address, align=4)

    return types.void(array, types.intp, Lanes(array.dtype, lanes.count)), generate


@intrinsic
def _store_where(_: Any, array: Any, at: Any, chosen: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        arguments = values[3], address, ir.IntType(32)(4), values[2]
        lanes.call(builder, "llvm.masked.store.{}.p0", *arguments, result=ir.VoidType())

    return types.void(array, types.intp, chosen, Lanes(array.dtype)), generate


@kernel(_nrt=False, forceinline=True)
def store_first(array: Any, at: int, count: int, lanes: Any) -> None:
    """As `store`, but no more than `count` numbers are written."""
    if count >= LANES:
        store(array, at, lanes)
    else:
        _store_where(array, at, lane_numbers() < count, lanes)


@intrinsic
def where(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """As `np.where`. One of the choices must have lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = _operands(context, builder, signature.args[1:], values[1:])
        return builder.select(values[0], *choices)

    return _common([if_true, if_false])(condition, if_true, if_false), generate


@intrinsic(prefer_literal=True)
def swap_lanes(_: Any, lanes: Any, distance: Any) -> Any:
    """Lane n changes places with lane n ^ `distance`, which is a constant."""
    if not isinstance(distance, types.Literal):
        return None
    order = ir.VectorType(ir.IntType(32), LANES)([n ^ distance.literal_value for n in range(LANES)])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.shuffle_vector(values[0], values[0], order)

    return lanes(lanes, distance), generate


@intrinsic
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once where the processor can."""
    lanes = _common([a, b, c])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _operands(context, builder, signature.args, values)
        return lanes.call(builder, "llvm.fmuladd.{}", *operands)

    return lanes(a, b, c), generate


@intrinsic
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """Real `lanes` as float32, or cut towards zero as int32."""
    result = Lanes(dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return (builder.fptrunc if result.real else builder.fptosi)(values[0], result.vector)

    return result(lanes, dtype), generate


@intrinsic
def as_bits(_: Any, condition: Any) -> Any:
    """A number whose bit n is set if `condition` holds in lane n."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(condition), generate


@intrinsic
def largest_lane(_: Any, lanes: Any) -> Any:
    """The greatest of lanes of whole numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = "llvm.vector.reduce.smax.{}"
        return lanes.call(builder, name, values[0], result=lanes.vector.element)

    return lanes.dtype(lanes), generate
