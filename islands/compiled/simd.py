"""A numba type for a wide SIMD vector, which is three registers.

Four vectors of sums and one of operands fill the 16 registers of AVX2. LLVM does not find that blocking by itself, and
at an ELM's sizes a BLAS call spends longer packing than multiplying.
"""

import operator
from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic, models, overload, register_model

from islands.compiled.jit import inline

Pointer = Any  # to floats, from `address`
Vector = Any

PARTS = 3
_FEATURES = llvmlite.binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16


class SimdType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = REGISTER_BYTES * 8 // dtype.bitwidth
        super().__init__(f"vector({dtype})")


@register_model(SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: SimdType) -> None:
        register = ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes)
        super().__init__(manager, vector, ir.ArrayType(register, PARTS))


def _pick(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks))


def _registers(context: Any, builder: Any, value: Any, given: Any, vector: SimdType) -> list[Any]:
    """The registers of a vector, or a number spread over as many."""
    if isinstance(given, SimdType):
        return [builder.extract_value(value, part) for part in range(PARTS)]
    empty = ir.Constant(context.get_value_type(vector).element, ir.Undefined)
    single = builder.insert_element(empty, context.cast(builder, value, given, vector.dtype), ir.IntType(32)(0))
    return [_pick(builder, single, empty, [0] * vector.lanes)] * PARTS


def _places(builder: Any, pointer: Any, start: Any, step: Any, register_type: Any) -> list[Any]:
    offsets = [builder.add(start, builder.mul(step, step.type(part))) for part in range(PARTS)]
    return [builder.bitcast(builder.gep(pointer, [offset]), register_type.as_pointer()) for offset in offsets]


@intrinsic
def address(_: Any, array: Any, start: Any) -> Any:
    """A pointer into a contiguous array. It spares the inner loops reference counts and index checks."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])

    return types.CPointer(array.dtype)(array, types.intp), emit


@intrinsic
def lanes(_: Any, pointer: Any) -> Any:
    """The numbers in one register."""
    return types.intp(pointer), lambda context, *_: context.get_constant(types.intp, SimdType(pointer.dtype).lanes)


@intrinsic
def load_apart(_: Any, pointer: Any, start: Any, step: Any) -> Any:
    """A vector whose registers begin `step` numbers apart."""
    vector = SimdType(pointer.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = _places(builder, args[0], args[1], args[2], context.get_value_type(vector).element)
        return cgutils.pack_array(builder, [builder.load(place, align=4) for place in places])

    return vector(pointer, types.intp, types.intp), emit


@inline
def width(pointer: Pointer) -> int:
    """The numbers in one vector."""
    return PARTS * lanes(pointer)


@inline
def load(pointer: Pointer, start: int) -> Vector:
    return load_apart(pointer, start, lanes(pointer))


@intrinsic
def store(_: Any, pointer: Any, start: Any, value: Any) -> Any:
    """Write a vector, or fill its width with a number."""
    vector = SimdType(pointer.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        registers = _registers(context, builder, args[2], value, vector)
        places = _places(builder, args[0], args[1], args[1].type(vector.lanes), registers[0].type)
        for register, place in zip(registers, places, strict=True):
            builder.store(register, place, align=4)

    return types.void(pointer, types.intp, value), emit


@intrinsic
def spread(_: Any, pointer: Any, number: Any) -> Any:
    """A vector of one number, in the pointer's precision."""
    vector = SimdType(pointer.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, _registers(context, builder, args[1], number, vector))

    return vector(pointer, number), emit


@intrinsic
def add_sums(_: Any, pointer: Any, start: Any, step: Any, four: Any) -> Any:
    """Add the sum of register p of vector i to pointer[start + p * step + i], for a tuple of four vectors."""

    def fold(builder: Any, first: Any, second: Any, left: list[int], right: list[int]) -> Any:
        return builder.fadd(_pick(builder, first, second, left), _pick(builder, first, second, right))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        count = four.dtype.lanes
        quad = ir.VectorType(context.get_value_type(pointer.dtype), 4)
        # Neighbours are added within each four lanes first, where shuffles are cheapest.
        even = [base + lane for base in range(0, count, 4) for lane in (0, 2, count, count + 2)]
        even = even if count >= 4 else [0, 2]
        odd = [lane + 1 for lane in even]
        for part, place in enumerate(_places(builder, args[0], args[1], args[2], quad)):
            a, b, c, d = (builder.extract_value(args[3], [index, part]) for index in range(4))
            ab, cd = fold(builder, a, b, even, odd), fold(builder, c, d, even, odd)
            sums = fold(builder, ab, cd, even, odd) if count >= 4 else _pick(builder, ab, cd, [0, 1, 2, 3])
            while (half := sums.type.count // 2) >= 4:
                sums = fold(builder, sums, sums, list(range(half)), list(range(half, 2 * half)))
            builder.store(builder.fadd(builder.load(place, align=4), sums), place, align=4)

    return types.void(pointer, types.intp, types.intp, four), emit


def _lanewise(operation: Callable[..., Any], *operands: Any) -> Any:
    """The signature and code of an operation on vectors, in which plain numbers may stand too."""
    vector = next(operand for operand in operands if isinstance(operand, SimdType))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        columns = [_registers(context, builder, *pair, vector) for pair in zip(args, operands, strict=True)]
        return cgutils.pack_array(builder, [operation(builder, *registers) for registers in zip(*columns, strict=True)])

    return vector(*operands), emit


def _call(name: str, builder: Any, *registers: Any) -> Any:
    register_type = registers[0].type
    signature = ir.FunctionType(register_type, [register_type] * len(registers))
    full_name = f"llvm.{name}.v{register_type.count}{register_type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), registers)


@intrinsic
def add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, t, x, y: _call("fmuladd", builder, x, y, t), total, a, b)


@intrinsic
def less_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, t, x, y: _call("fmuladd", builder, builder.fneg(x), y, t), total, a, b)


@intrinsic
def rounded(_: Any, a: Any) -> Any:
    return _lanewise(lambda builder, x: _call("rint", builder, x), a)


@intrinsic
def where_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _lanewise(
        lambda builder, x, y, p, q: builder.select(builder.fcmp_ordered(">", x, y), p, q), a, b, then, otherwise
    )


def _binary(operation: Callable[..., Any], *operators: Any) -> Any:
    apply = intrinsic(lambda _, a, b: _lanewise(operation, a, b))

    def on_vectors(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba wants it to match the lambda)
        return (lambda a, b: apply(a, b)) if SimdType in (type(a), type(b)) else None

    for function in operators:
        overload(function)(on_vectors)
    return apply


larger = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_binary(ir.IRBuilder.fadd, operator.add)
_binary(ir.IRBuilder.fsub, operator.sub)
_binary(ir.IRBuilder.fmul, operator.mul)
_binary(ir.IRBuilder.fdiv, operator.truediv)
