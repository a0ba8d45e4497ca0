"""Named arrays in one block of memory, which kernels receive as a single pointer.

A tuple of two dozen arrays would be two hundred arguments to every kernel: slow to call, and much
slower to compile. A block is also copied in one step.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

WORD = 8
HEADER = 4  # words for each array: its offset in bytes, then up to three lengths


class Block:
    """A subclass gives each array's dtype and number of dimensions in `LAYOUT`."""

    LAYOUT: ClassVar[dict[str, tuple[np.dtype[Any], int]]]
    _header_at: ClassVar[dict[str, int]]
    _numba_type_: ClassVar["_BlockType"]

    def __init_subclass__(cls) -> None:
        arrays = {
            name: types.Array(numba.from_dtype(dtype), ndim, "C")
            for name, (dtype, ndim) in cls.LAYOUT.items()
        }
        cls._header_at = {name: HEADER * n for n, name in enumerate(arrays)}
        cls._numba_type_ = _BlockType(cls.__name__, arrays)

    def __init__(self, memory: NDArray[np.int64]) -> None:
        self.memory, self.address = memory, memory.ctypes.data

    @classmethod
    def zeros(cls, shapes: Mapping[str, tuple[int, ...]]) -> Self:
        header, words = list[int](), HEADER * len(cls.LAYOUT)
        for name, (dtype, _) in cls.LAYOUT.items():
            header += (WORD * words, *shapes[name], 0, 0)[:HEADER]
            words += -(-math.prod(shapes[name]) * dtype.itemsize // WORD)
        memory = np.zeros(words, np.int64)
        memory[: len(header)] = header
        return cls(memory)

    def copy(self) -> Self:
        return type(self)(self.memory.copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.memory)

    def __getattr__(self, name: str) -> NDArray[Any]:
        """Make the view of an array when Python first asks for it."""
        if name not in self.LAYOUT:
            raise AttributeError(name)
        (dtype, ndim), at = self.LAYOUT[name], self._header_at[name]
        offset, *shape = self.memory[at : at + 1 + ndim].tolist()
        view: NDArray[Any] = np.ndarray(shape, dtype, self.memory, offset)
        setattr(self, name, view)
        return view


def _rebuild(kind: type[Block], memory: NDArray[np.int64]) -> Block:
    return kind(memory.copy())  # an unpickled buffer may be read-only or shared


class _BlockType(types.Type):
    def __init__(self, name: str, arrays: dict[str, Any]) -> None:
        self.arrays = arrays
        super().__init__(name)


extending.register_model(_BlockType)(extending.models.OpaqueModel)


@extending.unbox(_BlockType)  # type: ignore[untyped-decorator]
def _unbox(kind: _BlockType, block: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(block, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer, is_error=c.pyapi.c_api_error())


@extending.infer_getattr
class _Arrays(AttributeTemplate):  # type: ignore[misc]
    key = _BlockType

    def generic_resolve(self, kind: _BlockType, name: str) -> Any:
        return kind.arrays.get(name)


@extending.lower_getattr_generic(_BlockType)  # type: ignore[untyped-decorator]
def _array(context: Any, builder: Any, kind: _BlockType, pointer: Any, name: str) -> Any:
    """Describe an array from its header, which never changes and so need be read only once."""
    array_type, word = kind.arrays[name], ir.IntType(8 * WORD)
    header, at = builder.bitcast(pointer, word.as_pointer()), HEADER * list(kind.arrays).index(name)
    offset, *shape = words = [
        builder.load(builder.gep(header, [word(at + n)])) for n in range(1 + array_type.ndim)
    ]
    for loaded in words:
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    element = context.get_data_type(array_type.dtype)
    strides = [word(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(array_type)(context, builder)
    data = builder.bitcast(builder.gep(pointer, [offset]), element.as_pointer())
    packed = (cgutils.pack_array(builder, values) for values in (shape, strides))
    populate_array(array, data, *packed, itemsize=strides[-1], meminfo=None)
    return array._getvalue()
