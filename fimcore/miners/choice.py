"""Decides whether `auto` enumerates sets of items, as it mostly does, or sets of rows.

For each closed set, a search by items spends time in proportion to the number of items, and one by
rows in proportion to the number of rows. But the latter must also pass through the infrequent
sets. They outnumber the frequent ones unless just enough rows to be frequent still share items.
"""

import dataclasses

from _fimcore.data.row_masks import RowMasks
from fimcore.miners import auto
from fimcore.miners.plan import Plan
from fimcore.problem import Problem
from fimcore.run import Run

# With fewer items the default miner is never slow, and with more rows Carpenter is seldom quick.
_MIN_ITEMS = 128
_MAX_ROWS = 2048
_SAMPLES = 32
# Rows win from `items / rows * overlap ** power = least` on. The pairs (power, least) are where
# the two miners broke even on uniform, skewed, correlated and transposed data of many shapes.
_BREAK_EVEN = {"closed": (0.5, 20), "maximal": (1, 50)}
_MAX_OVERLAP = 30  # beyond it nearly all closed sets are frequent
_PAST_HALF_FACTOR = 4  # most sets of rows are too small when the threshold is over half of them
# Maximal sets at count 1 or 2 are rows or what two rows share. Up to so many rows, trying them all
# is safe, while a search by items takes exponential time if some rows are long.
_SHALLOW_ROWS = {1: 1 << 16, 2: _MAX_ROWS}
_SHALLOW_OVERLAP = 4


def prepare(problem: Problem, run: Run) -> Plan:
    if _may_pay(problem, _MAX_OVERLAP) and _masks_fit(problem, run):
        masks = RowMasks(run, problem)
        overlap = masks.sample_overlap(run, _SAMPLES)
        # Only a search by items gains from a limit on the size.
        if _may_pay(problem, overlap) and overlap + problem.n_included < problem.max_size - 1:
            from fimcore.miners import intersecting

            plan = intersecting.carpenter_on(masks, problem)
            return dataclasses.replace(plan, stats={"algorithm": "carpenter"})
        del masks
    return auto.prepare(problem, run)


def _may_pay(problem: Problem, overlap: float) -> bool:
    n_rows = len(problem.source)
    # Judges prune by items, and the parts of a divided search are defined by them.
    if problem.target == "all" or problem.judges or problem.part is not None:
        return False
    if problem.n_items < _MIN_ITEMS:
        return False
    is_shallow = problem.target == "maximal" and n_rows <= _SHALLOW_ROWS.get(problem.min_count, 0)
    if is_shallow and overlap >= _SHALLOW_OVERLAP:
        return True
    if n_rows > _MAX_ROWS:
        return False
    power, least = _BREAK_EVEN[problem.target]
    if 2 * problem.min_count > problem.total + 1:
        least *= _PAST_HALF_FACTOR
    return bool(problem.n_items / n_rows * min(overlap, _MAX_OVERLAP) ** power >= least)


def _masks_fit(problem: Problem, run: Run) -> bool:
    return problem.n_items * len(problem.source) // 8 < run.spare_bytes() // 2
