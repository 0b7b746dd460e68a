from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control

def measure_rows(
    control: Control, data: Any, ranks: NDArray[np.int32], start: int, stop: int
) -> tuple[int, int]: ...
def write_rows(
    control: Control,
    data: Any,
    ranks: NDArray[np.int32],
    start: int,
    stop: int,
    rows: Any,
    kept: int,
    end: int,
) -> None: ...
def column_length(n_rows: int) -> int: ...
def write_columns(
    control: Control,
    data: Any,
    data_codes: NDArray[np.int32],
    start: int,
    stop: int,
    columns: NDArray[np.uint64],
) -> None: ...
def rows_holding(
    control: Control, data: Any, ranks: NDArray[np.int32], n_wanted: int
) -> NDArray[np.bool_]: ...
def recode(
    control: Control,
    rows: Any,
    code_of: NDArray[np.int32],
    added: NDArray[np.int32],
    owners: NDArray[np.int32] | None,
) -> tuple[NDArray[np.int64], NDArray[np.int32]]: ...
