"""Named arrays in one block of memory, which kernels receive as a single pointer.

A tuple of two dozen arrays would be two hundred arguments to every kernel: slow to call, and much
slower to compile. A block is also copied in one step. It starts with a header: each named length,
and then each array's offset in bytes.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

WORD = 8
Layout = dict[str, tuple[np.dtype[Any], tuple[str | int, ...]]]


class _Plan(NamedTuple):
    header: list[int]
    words: int
    places: dict[str, tuple[tuple[int, ...], np.dtype[Any], int]]


class Block:
    """A subclass lists each array's dtype and lengths, which are numbers or names, in `LAYOUT`.

    In a kernel, `block.usual` is the same block with the lengths in `USUAL` known to the compiler,
    and `block.general` undoes that.
    """

    LAYOUT: ClassVar[Layout]
    USUAL: ClassVar[dict[str, int]]
    _lengths: ClassVar[list[str]]
    _numba_type_: ClassVar["_BlockType"]

    def __init_subclass__(cls) -> None:
        cls._lengths = sorted({n for _, shape in cls.LAYOUT.values() for n in shape if isinstance(n, str)})
        cls._numba_type_ = _BlockType(cls, usual=False)

    def __init__(self, memory: NDArray[np.int64], plan: _Plan | None = None) -> None:
        self.memory, self.address = memory, memory.__array_interface__["data"][0]
        self._plan = plan or _plan(self._numba_type_, *memory[: len(self._lengths)].tolist())

    @classmethod
    def zeros(cls, lengths: Mapping[str, int]) -> Self:
        plan = _plan(cls._numba_type_, *(lengths[name] for name in cls._lengths))
        memory = np.zeros(plan.words, np.int64)
        memory[: len(plan.header)] = plan.header
        return cls(memory, plan)

    def copy(self) -> Self:
        return type(self)(self.memory.copy(), self._plan)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.memory)

    def __getattr__(self, name: str) -> Any:
        """Make the view of an array when Python first asks for it."""
        if name not in self.LAYOUT:
            raise AttributeError(name)
        shape, dtype, offset = self._plan.places[name]
        view = self.__dict__[name] = np.ndarray(shape, dtype, self.memory, offset)
        return view


def _rebuild(kind: type[Block], memory: NDArray[np.int64]) -> Block:
    return kind(memory.copy())  # an unpickled buffer may be read-only or shared


@lru_cache(256)
def _plan(kind: "_BlockType", *lengths: int) -> _Plan:
    layout, known = kind.block.LAYOUT, dict(zip(kind.block._lengths, lengths, strict=True))
    words, places = len(lengths) + len(layout), {}
    for name, (dtype, named) in layout.items():
        shape = tuple(known[n] if isinstance(n, str) else n for n in named)
        places[name] = shape, dtype, WORD * words
        words += -(-math.prod(shape) * dtype.itemsize // WORD)
    return _Plan([*lengths, *(offset for *_, offset in places.values())], words, places)


class _BlockType(types.Type):
    def __init__(self, block: type[Block], usual: bool) -> None:
        self.block, self.usual = block, usual
        super().__init__(f"{'Usual' * usual}{block.__name__}")

    def attribute(self, name: str) -> Any:
        if name in ("usual", "general"):
            return _BlockType(self.block, name == "usual")
        dtype, shape = self.block.LAYOUT[name]
        return types.Array(numba.from_dtype(dtype), len(shape), "C")


extending.register_model(_BlockType)(extending.models.OpaqueModel)


@extending.unbox(_BlockType)  # type: ignore[untyped-decorator]
def _unbox(kind: _BlockType, block: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(block, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer, is_error=c.pyapi.c_api_error())


@extending.infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _BlockType

    def generic_resolve(self, kind: _BlockType, name: str) -> Any:
        return kind.attribute(name)


@extending.lower_getattr_generic(_BlockType)  # type: ignore[untyped-decorator]
def _attribute(context: Any, builder: Any, kind: _BlockType, pointer: Any, name: str) -> Any:
    """Describe an array from the header, which never changes and so need be read only once."""
    block, word = kind.block, ir.IntType(8 * WORD)
    if name not in block.LAYOUT:
        return pointer

    def header(at: int) -> Any:
        loaded = builder.load(builder.gep(builder.bitcast(pointer, word.as_pointer()), [word(at)]))
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        loaded.set_metadata("range", builder.module.add_metadata([word(0), word(2**40)]))
        return loaded

    lengths = [
        block.USUAL.get(n, n) if kind.usual and isinstance(n, str) else n for n in block.LAYOUT[name][1]
    ]
    shape = [header(block._lengths.index(n)) if isinstance(n, str) else word(n) for n in lengths]
    array_type = kind.attribute(name)
    element = context.get_data_type(array_type.dtype)
    strides = [word(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    offset = header(len(block._lengths) + list(block.LAYOUT).index(name))
    data = builder.bitcast(builder.gep(pointer, [offset]), element.as_pointer())
    array = context.make_array(array_type)(context, builder)
    packed = (cgutils.pack_array(builder, values) for values in (shape, strides))
    populate_array(array, data, *packed, itemsize=strides[-1], meminfo=None)
    return array._getvalue()
