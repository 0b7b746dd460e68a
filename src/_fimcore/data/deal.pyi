from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.control import Control

def deal(
    control: Control,
    data: Any,
    new_codes: NDArray[np.int32],
    groups: NDArray[np.int32],
    n_groups: int,
    whole_rows: bool,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32], NDArray[np.int32] | None]: ...
def buckets_of(
    offsets: NDArray[np.int64], text: NDArray[np.uint8], n_buckets: int
) -> NDArray[np.int32]: ...
