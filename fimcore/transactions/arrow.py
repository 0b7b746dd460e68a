"""Work on long Arrow columns, in steps: Arrow sees no Ctrl-C and no timeout within a call."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from _fimcore.text.vocabulary import Vocabulary
from fimcore.parallel import map_in_order
from fimcore.run import Run

# A regular expression takes a few milliseconds for so many.
_VALUES_PER_STEP = 1 << 16
_BOUNDS_OF_TEXT: dict[Any, type[np.signedinteger[Any]]] = {
    **dict.fromkeys([pa.string(), pa.binary()], np.int32),
    **dict.fromkeys([pa.large_string(), pa.large_binary()], np.int64),
}


def pieces(column: Any) -> Iterator[Any]:
    """Short arrays, one for each step."""
    for chunk in getattr(column, "chunks", [column]):
        for start in range(0, len(chunk), _VALUES_PER_STEP):
            yield chunk.slice(start, _VALUES_PER_STEP)


def mapped(run: Run, function: Callable[[Any], Any], array: Any) -> Any:
    """`function(array)`, for one that takes each value by itself, on the run's threads."""
    if len(array) <= _VALUES_PER_STEP:
        return function(array)
    return pa.concat_arrays(map_in_order(run, function, list(pieces(array))))


def numbered(run: Run, column: Any) -> tuple[NDArray[np.int32], Any]:
    """Each value's position among the distinct ones, or -1 for a null or NaN; and those."""
    kind = column.type
    if not len(column):  # Arrow cannot join no chunks of encoded dates
        return np.zeros(0, np.int32), pa.nulls(0, kind)
    if kind not in _BOUNDS_OF_TEXT and not (pa.types.is_integer(kind) or kind == pa.float64()):
        run.require(8 * len(column))
        encoded = pa.chunked_array(map(_comparable, column.chunks), kind).dictionary_encode()
        encoded = encoded.combine_chunks()
        return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary
    vocabulary, codes, done = Vocabulary(run), run.empty(len(column), np.int32), 0
    for piece in map(_comparable, pieces(column)):
        own = codes[done : done + len(piece)]
        done += len(piece)
        present = piece.drop_null() if piece.null_count else piece
        if len(present):
            text, bounds = bytes_of(present)
            vocabulary.add(text, bounds[:-1], bounds[1:], own[: len(present)])
        if piece.null_count:
            spread(own, piece.is_valid().to_numpy(zero_copy_only=False))
    return codes, values_in(vocabulary, kind)


def spread(codes: NDArray[np.int32], filled: NDArray[np.bool_]) -> None:
    """Move the first codes to the places that are `filled`, and set the others to -1."""
    codes[filled] = codes[: np.count_nonzero(filled)].copy()
    codes[~filled] = -1


def bytes_of(array: Any) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The data of an array of texts or numbers, and the bounds of each value in it."""
    buffers, start, stop = array.buffers(), array.offset, array.offset + len(array) + 1
    data = np.frombuffer(buffers[-1] or b"", np.uint8)
    if array.type in _BOUNDS_OF_TEXT:
        return data, np.frombuffer(buffers[1], _BOUNDS_OF_TEXT[array.type], stop)[start:]
    width = array.type.byte_width
    return data, np.arange(start * width, stop * width, width)


def values_in(vocabulary: Vocabulary, kind: Any) -> Any:
    data, offsets = vocabulary.contents()
    if kind not in _BOUNDS_OF_TEXT:
        return pa.Array.from_buffers(kind, len(offsets) - 1, [None, pa.py_buffer(data)])
    if len(data) > np.iinfo(_BOUNDS_OF_TEXT[kind]).max:
        kind = pa.large_string() if kind == pa.string() else pa.large_binary()
    bounds = offsets.astype(_BOUNDS_OF_TEXT[kind], copy=False)
    return pa.Array.from_buffers(kind, len(bounds) - 1, [None, *map(pa.py_buffer, (bounds, data))])


def _comparable(array: Any) -> Any:
    """With nulls for NaN and 0.0 for -0.0, so that values are equal just if their bytes are."""
    if not pa.types.is_floating(array.type):
        return array
    with np.errstate(invalid="ignore"):
        numbers = array.to_numpy(zero_copy_only=False) + 0.0
    return pa.array(numbers, mask=np.isnan(numbers))
