from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace

def take_rows(
    workspace: Workspace, codes: NDArray[Any], offsets: NDArray[np.int64], rows: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[np.int64]]: ...
def merge_rows(
    workspace: Workspace,
    first: NDArray[Any],
    first_offsets: NDArray[np.int64],
    second: NDArray[Any],
    second_offsets: NDArray[np.int64],
    merged: NDArray[Any],
) -> None: ...
def count_marked(
    workspace: Workspace,
    codes: NDArray[Any],
    offsets: NDArray[np.int64],
    marked: NDArray[np.uint8],
    totals: NDArray[np.int32],
) -> None: ...
def decode(
    workspace: Workspace, codes: NDArray[Any], labels: NDArray[np.int64], decoded: NDArray[np.int64]
) -> None: ...
def tuples(
    codes: NDArray[Any],
    offsets: NDArray[np.int64],
    labels: tuple[Hashable, ...],
    counts: NDArray[np.int64] | None = None,
) -> list[tuple[Any, ...]]: ...
def frozensets(rows: list[tuple[Any, ...]]) -> list[frozenset[Any]]: ...
