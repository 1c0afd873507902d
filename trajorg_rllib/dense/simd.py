"""Vector instructions that Numba's loop vectoriser does not find, as Numba intrinsics.

BLAS spends about as long packing a 64×64 matrix as multiplying it, and sums in an order that
depends on the CPU. These work in place on float32, and always sum in the same order.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic

TANH, RELU, LINEAR = range(3)  # activations
DOT_LANES = 32  # partial sums of a scalar product, on every processor
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOAT_BYTES = 4


class _Vectors:
    """Writes operations on vectors of `lanes` floats."""

    def __init__(self, builder: ir.IRBuilder, lanes: int) -> None:
        self.builder, self.lanes, self.type = builder, lanes, ir.VectorType(_FLOAT, lanes)
        self.zero = self.type([0.0] * lanes)
        self.mask: Any = None

    def limit(self, count: Any) -> None:
        """From now on, loads and stores touch only the first `count` lanes."""
        lane_numbers = ir.VectorType(_INT, self.lanes)(list(range(self.lanes)))
        limits = self.splat(self.builder.trunc(count, _INT))
        self.mask = self.builder.icmp_signed("<", lane_numbers, limits)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def shuffle(self, first: Any, second: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(lanes))

    def splat(self, scalar: Any) -> Any:
        one = self.builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT(0))
        return self.shuffle(one, one, [0] * self.lanes)

    def load(self, address: Any) -> Any:
        address = self.builder.bitcast(address, self.type.as_pointer())
        if self.mask is None:
            return self.builder.load(address, align=4)
        name = f"llvm.masked.load.v{self.lanes}f32.p0"
        return self.call(name, self.type, address, _INT(4), self.mask, self.zero)

    def store(self, vector: Any, address: Any) -> None:
        address = self.builder.bitcast(address, self.type.as_pointer())
        if self.mask is None:
            self.builder.store(vector, address, align=4)
        else:
            name = f"llvm.masked.store.v{self.lanes}f32.p0"
            self.call(name, ir.VoidType(), vector, address, _INT(4), self.mask)

    def accumulate(self, total: Any, first: Any, second: Any) -> None:
        """*total += first * second."""
        name = f"llvm.fmuladd.v{self.lanes}f32"
        self.builder.store(
            self.call(name, self.type, first, second, self.builder.load(total)), total
        )

    def times_slope(self, total: Any, activation: int, activated: Any) -> None:
        """*total *= the slope of `activation`, where its value is `activated`."""
        builder, gradient = self.builder, self.builder.load(total)
        if activation == TANH:
            slope = cgutils.alloca_once_value(builder, self.type([1.0] * self.lanes))
            self.accumulate(slope, builder.fneg(activated), activated)
            builder.store(builder.fmul(gradient, builder.load(slope)), total)
        else:
            is_on = builder.fcmp_ordered(">", activated, self.zero)
            builder.store(builder.select(is_on, gradient, self.zero), total)


def _addresses(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Callable[..., Any], Any]:
    """For a Numba array: a function from indices to an element's address, and the shape."""
    array = context.make_array(kind)(context, builder, value)
    strides = cgutils.unpack_tuple(builder, array.strides)
    if kind.is_contig:  # a constant stride goes into the instruction
        strides[-1 if kind.layout == "C" else 0] = strides[0].type(_FLOAT_BYTES)

    def address(*indices: Any) -> Any:
        byte = builder.bitcast(array.data, cgutils.voidptr_t)
        for index, stride in zip(indices, strides, strict=True):
            byte = builder.gep(byte, [builder.mul(index, stride)])
        return builder.bitcast(byte, _FLOAT.as_pointer())

    return address, cgutils.unpack_tuple(builder, array.shape)


def _along_row(
    builder: Any, kind: Any, address: Callable[..., Any], row: Any
) -> Callable[..., Any]:
    """A function from a column to its address in that row of a matrix."""
    if kind.layout != "C":
        return partial(address, row)
    # An empty instruction hides where the row starts, so that LLVM keeps that in a register.
    # It would work out each row's address from the one before, at every term of a sum.
    start = address(row, row.type(0))
    start = builder.asm(ir.FunctionType(start.type, [start.type]), "", "=r,0", [start], False)
    return lambda column: builder.gep(start, [column])


def _repeat(builder: Any, count: Any, body: Callable[[Any], None], in_pairs: bool) -> None:
    """for n in range(count): body(n).

    In pairs, the loop takes fewer instructions. That shows where two threads share a core.
    """
    zero, one, two = map(count.type, range(3))
    paired = builder.and_(count, count.type(-2)) if in_pairs else zero
    if in_pairs:
        with cgutils.for_range_slice(builder, zero, paired, two) as (n, _):
            body(n)
            body(builder.add(n, one))
    with cgutils.for_range_slice(builder, paired, count, one) as (n, _):
        body(n)


@intrinsic(prefer_literal=True)
def multiply_tile(_: Any, rows: Any, lanes: Any, ragged: Any, product: Any, i: Any, j: Any) -> Any:
    """The `rows` × `lanes` tile at (i, j) of out = a @ b + bias, summed in registers.

    The first three arguments are constants. A `ragged` tile may overhang the last column.
    `product` holds the arguments of `multiply`.
    """
    if not all(isinstance(constant, types.Literal) for constant in (rows, lanes, ragged)):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        *arrays, slope = cgutils.unpack_tuple(builder, values[3])
        (in_a, a_shape), (in_b, b_shape), (in_bias, bias_shape), (in_out, _) = (
            _addresses(context, builder, product[n], array) for n, array in enumerate(arrays)
        )
        top, left = values[4:]
        vectors = _Vectors(builder, lanes.literal_value)
        if ragged.literal_value:
            vectors.limit(builder.sub(b_shape[1], left))
        start = cgutils.alloca_once_value(builder, vectors.zero)
        with builder.if_then(cgutils.is_not_null(builder, bias_shape[0])):
            builder.store(vectors.load(in_bias(left)), start)
        totals = [
            (
                builder.add(top, top.type(row)),
                cgutils.alloca_once_value(builder, builder.load(start)),
            )
            for row in range(rows.literal_value)
        ]
        a_rows = [_along_row(builder, product[0], in_a, row) for row, _ in totals]

        def add_term(k: Any) -> None:
            b_row = vectors.load(in_b(k, left))
            for in_row, (_, total) in zip(a_rows, totals, strict=True):
                vectors.accumulate(total, vectors.splat(builder.load(in_row(k))), b_row)

        is_main_tile = rows.literal_value > 1 and not ragged.literal_value
        _repeat(builder, a_shape[1], add_term, in_pairs=is_main_tile)
        for activation in (TANH, RELU):
            with builder.if_then(builder.icmp_signed("==", slope, slope.type(activation))):
                for row, total in totals:
                    vectors.times_slope(total, activation, vectors.load(in_out(row, left)))
        for row, total in totals:
            vectors.store(builder.load(total), in_out(row, left))

    return types.void(rows, lanes, ragged, product, types.intp, types.intp), generate


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """The scalar product of two contiguous vectors."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (in_a, (size,)), (in_b, _) = (
            _addresses(context, builder, signature.args[n], values[n]) for n in range(2)
        )
        vectors = _Vectors(builder, DOT_LANES)
        total = cgutils.alloca_once_value(builder, vectors.zero)
        step = size.type(vectors.lanes)
        rest = builder.urem(size, step)
        whole = builder.sub(size, rest)
        with cgutils.for_range_slice(builder, size.type(0), whole, step) as (at, _):
            vectors.accumulate(total, vectors.load(in_a(at)), vectors.load(in_b(at)))
        with builder.if_then(cgutils.is_not_null(builder, rest)):
            vectors.limit(rest)
            vectors.accumulate(total, vectors.load(in_a(whole)), vectors.load(in_b(whole)))
        folded = builder.load(total)
        while (half := folded.type.count // 2) > 0:
            low = vectors.shuffle(folded, folded, list(range(half)))
            folded = builder.fadd(low, vectors.shuffle(folded, folded, list(range(half, 2 * half))))
        return builder.extract_element(folded, _INT(0))

    return types.float32(a, b), generate


@intrinsic(prefer_literal=True)
def transpose_block(_: Any, side: Any, source: Any, out: Any, i: Any, j: Any) -> Any:
    """Write the transpose of the square at source[i, j] to out[j, i]. Its `side` is a constant."""
    if not isinstance(side, types.Literal):
        return None
    count = side.literal_value

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (in_source, _), (in_out, _) = (
            _addresses(context, builder, signature.args[n], values[n]) for n in (1, 2)
        )
        top, left = values[3:]
        vectors = _Vectors(builder, count)
        rows = [vectors.load(in_source(builder.add(top, top.type(n)), left)) for n in range(count)]
        # Swap the off-diagonal quarters of ever smaller squares.
        for size in (size for size in (8, 4, 2, 1) if size < count):
            upper = [lane + count - size if lane & size else lane for lane in range(count)]
            lower = [lane + size for lane in upper]
            for n in (n for n in range(count) if not n & size):
                pair = rows[n], rows[n + size]
                rows[n], rows[n + size] = (
                    vectors.shuffle(*pair, lanes) for lanes in (upper, lower)
                )
        for n, row in enumerate(rows):
            vectors.store(row, in_out(builder.add(left, left.type(n)), top))

    return types.void(side, source, out, types.intp, types.intp), generate


@intrinsic
def matrix_at(_: Any, flat: Any, at: Any, rows: Any, columns: Any) -> Any:
    """flat[at:][: rows * columns].reshape(rows, columns), without the checks and their cost."""
    kind = types.Array(flat.dtype, 2, "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        from numba.np.arrayobj import populate_array  # slow to import, and only for compiling

        source = context.make_array(flat)(context, builder, values[0])
        view, size = context.make_array(kind)(context, builder), source.itemsize
        start, strides = builder.gep(source.data, [values[1]]), [builder.mul(values[3], size), size]
        populate_array(view, start, list(values[2:]), strides, size, source.meminfo)
        return impl_ret_borrowed(context, builder, kind, view._getvalue())

    return kind(flat, types.intp, types.intp, types.intp), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring a contiguous array's element, counted flat, into the second-level cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        to_read, second_level, is_data = _INT(0), _INT(2), _INT(1)
        arguments = address, to_read, second_level, is_data
        _Vectors(builder, 1).call("llvm.prefetch.p0", ir.VoidType(), *arguments)

    return types.void(array, types.intp), generate
