"""Sets up the miners that divide the data into conditional databases."""

from _fimcore.divide.miner import Divide, Root
from _fimcore.miners.eclat.bits import BitEclat
from _fimcore.miners.eclat.lists import DiffsetEclat, ListEclat
from _fimcore.miners.eclat.ranges import RangeEclat
from _fimcore.miners.fpgrowth.repository import ClosedFpGrowth
from _fimcore.miners.fpgrowth.tree import FpGrowth, plant_root
from _fimcore.miners.lcm import ClosedLcm, Lcm
from _fimcore.miners.sam import Sam, sort_root
from fimcore.errors import InputError
from fimcore.miners.condensing import condenser_for
from fimcore.miners.plan import Plan
from fimcore.problem import Problem, RankedRows
from fimcore.run import Run

#: How many items the k-items machine takes, and how many of them in one table. Neither changes
#: which sets are found. Tests lower them, so that small data is left to the miners themselves.
TUNING = {"packed_items": 16, "tabled_items": 12}

_ON_TREES = ("fpgrowth", "eclat-ranges")
_MAX_TREE_VERTICES = 2**31 - 1


def eclat(problem: Problem, run: Run) -> Plan:
    return _on_occurrences(ListEclat, problem, run)


def eclat_bits(problem: Problem, run: Run) -> Plan:
    return _on_occurrences(BitEclat, problem, run, packed=False)


def eclat_diffsets(problem: Problem, run: Run) -> Plan:
    return _on_occurrences(DiffsetEclat, problem, run)


def eclat_ranges(problem: Problem, run: Run) -> Plan:
    return _on_occurrences(RangeEclat, problem, run)


def lcm(problem: Problem, run: Run) -> Plan:
    if problem.target == "all":
        return _on_occurrences(Lcm, problem, run)
    judged = problem.target == "maximal"
    return _on_occurrences(ClosedLcm, problem, run, packed=False, judged=judged)


def fpgrowth(problem: Problem, run: Run) -> Plan:
    rows = problem.ranked_rows(run)
    # A repository must see every superset, so it is of no use in a search that skips some.
    skips = problem.judges or problem.search.top_k or problem.max_size < len(problem.data_codes)
    by_repository = problem.target != "all" and not skips
    root = _root(problem, run, rows, packed=not by_repository)
    plant_root(root)
    if by_repository:
        return Plan(lambda reporter: ClosedFpGrowth(reporter, root, None), parallel=False)
    return _plan(FpGrowth, root, problem, run, rows)


def sam(problem: Problem, run: Run) -> Plan:
    rows = problem.ranked_rows(run)
    root = _root(problem, run, rows)
    sort_root(root)
    return _plan(Sam, root, problem, run, rows)


def _on_occurrences(
    miner: type[Divide], problem: Problem, run: Run, *, packed: bool = True, judged: bool = True
) -> Plan:
    rows = problem.ranked_rows(run)
    root = _root(problem, run, rows, packed=packed)
    root.list_occurrences()
    if not judged:
        return Plan(lambda reporter: miner(reporter, root, None))
    return _plan(miner, root, problem, run, rows)


def _root(problem: Problem, run: Run, rows: RankedRows, *, packed: bool = True) -> Root:
    if len(rows.items) > _MAX_TREE_VERTICES and problem.search.algorithm in _ON_TREES:
        raise InputError(
            f"The frequent items occur {len(rows.items):,} times, and {problem.search.algorithm} "
            f'takes at most {_MAX_TREE_VERTICES:,}. Use algorithm="auto".'
        )
    return Root(run, problem, rows, TUNING["packed_items"] if packed else 0, TUNING["tabled_items"])


def _plan(miner: type[Divide], root: Root, problem: Problem, run: Run, rows: RankedRows) -> Plan:
    if problem.target == "all":
        return Plan(lambda reporter: miner(reporter, root, None))
    make_condenser = condenser_for(problem, run, rows)
    return Plan(lambda reporter: miner(reporter, root, make_condenser(reporter.workspace)))
