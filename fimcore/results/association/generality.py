"""Comparing a rule with those more general: the same consequent after part of its antecedent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from _fimcore.base.workspace import Workspace
from _fimcore.derive.generality import PathTree
from _fimcore.derive.set_table import SetTable
from fimcore.measures import Values
from fimcore.parallel import map_in_order, split_rows
from fimcore.results import selection
from fimcore.results.association.counting import Evidence, Sides
from fimcore.results.columns import ROWS_PER_STEP, take
from fimcore.results.reshaping import distinct, joined, of_one_size
from fimcore.run import Run

_TASKS_PER_THREAD = 16
# Roughly what is kept for each more general rule.
_BYTES_PER_RULE = 64


def beaten(run: Run, sides: Sides, scores: Values) -> NDArray[np.bool_]:
    """Whether a more general one of these rules scores at least as high."""
    run.require(2 * sides.n_bytes)
    consequent_of = distinct(run, sides.consequents)[0]
    antecedent_of, antecedents = distinct(run, sides.antecedents)
    order = selection.order([consequent_of, take(antecedents.ranks(run), antecedent_of, run)], run)
    # Below every item's code, so that each path starts with its consequent.
    starts = of_one_size((take(consequent_of, order, run) + np.iinfo(np.int32).min)[:, None], ())
    paths = joined(starts, sides.antecedents.take(order, run), run)
    finite = np.nan_to_num(take(scores, order, run), nan=np.nan)
    tree = PathTree(Workspace(run), paths.codes, paths.offsets, finite)
    marks = run.empty(len(order), np.uint8)

    def mark(task: tuple[int, int]) -> None:
        tree.mark_beaten(Workspace(run), task[0], marks[slice(*task)])

    map_in_order(run, mark, split_rows(paths.offsets, _TASKS_PER_THREAD * run.threads))
    result = np.empty(len(order), bool)
    for start in range(0, len(order), ROWS_PER_STEP):
        result[order[start : start + ROWS_PER_STEP]] = marks[start : start + ROWS_PER_STEP]
        run.poll()
    return result


def best_general_confidence(run: Run, evidence: Evidence, sides: Sides) -> Values:
    """The highest confidence of any more general rule in the data, or minus infinity.

    The more general rules are listed once for all rules, from the longest antecedents down, and
    their confidences are then handed up again.
    """
    labels, sizes = sides.antecedents.labels, sides.antecedents.sizes
    longest = int(sizes.max(initial=0))
    run.require(_BYTES_PER_RULE << longest)
    consequent_of, consequents = distinct(run, sides.consequents)
    workspace = Workspace(run)

    def add(table: SetTable, matrix: NDArray[Any]) -> NDArray[np.int32]:
        column = of_one_size(matrix, ())
        return table.add(workspace, column.codes, column.offsets)

    levels = []
    # A rule is a row here: its antecedent, and then a code for its consequent.
    longer: NDArray[Any] = np.empty((0, longest + 2), np.int32)
    for size in range(longest, 0, -1):
        table = SetTable(workspace, len(labels) + len(consequents))
        own = np.flatnonzero(sizes == size)
        antecedents = sides.antecedents[own].codes.reshape(-1, size)
        own_ids = add(table, np.column_stack([antecedents, consequent_of[own] + len(labels)]))
        shortened = [add(table, np.delete(longer, place, axis=1)) for place in range(size + 1)]
        longer = table.sets()[0].reshape(-1, size + 1)
        following = consequents[longer[:, -1] - np.int64(len(labels))]
        level = Sides(of_one_size(longer[:, :-1], labels), following)
        counted = evidence.count_rules(level)
        confidences = counted.both / np.maximum(counted.antecedent, 1)
        levels.append((own, own_ids, shortened, confidences))
    result = np.full(len(sizes), -np.inf)
    best_below = np.full(len(longer), -np.inf)
    for own, own_ids, shortened, confidences in reversed(levels):
        result[own] = best_below[own_ids]
        best = np.maximum(best_below, confidences)
        best_below = np.max([best[ids] for ids in shortened], axis=0)
    return result
