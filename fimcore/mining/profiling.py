"""How many itemsets each support gives, found within a few seconds."""

import contextlib
import itertools
import time
from typing import Any, Unpack

from _fimcore.report.tally import Tally
from fimcore.errors import InputError, LimitExceeded
from fimcore.io import Data, as_transactions
from fimcore.miners import table
from fimcore.mining import counting
from fimcore.mining.job import Job
from fimcore.options import Options, Search, count_for, split_options
from fimcore.results import Origin
from fimcore.results.columns import BYTES_PER_SET, code_type
from fimcore.results.profile import Level, Profile
from fimcore.run import Limits, Run
from fimcore.transactions import Transactions

_SECONDS = 5.0
# Of that time, this share is kept for adding up what a search has found when it is cut short.
_SHARE_FOR_ADDING_UP = 0.1
# While large data gives few sets, the time goes into passing over it, so one search serves this
# many supports.
_LEAP = 3
_FEW_SETS = 1000
_ITEMS_PER_SET_TO_LEAP = 5000


def profile(data: Data, **options: Unpack[Options]) -> Profile:
    """How many itemsets there are at each of a range of supports, and the memory that they take.

    The options are those of `count`, except `top_k`. No threshold is needed; one that is given is
    the lowest to try. Reading apart, this takes at most about `timeout` seconds (default 5), and
    what is not counted by then is given as a lower bound.

    >>> profile([["tea", "milk"], ["tea"]])["itemsets"].tolist()
    [1, 3]
    """
    if options.get("top_k") is not None:
        raise InputError("top_k does not go with a profile, which counts all the itemsets.")
    if options.get("min_support") is None and options.get("min_count") is None:
        options["min_count"] = 1
    search, limits = split_options(options)
    table.find(search.algorithm, search.kind)
    with Run(**limits) as run:
        seconds, run.timeout = run.timeout or _SECONDS, None
        transactions = as_transactions(data, run)
    levels = _levels(transactions, search, limits, seconds)
    # Of the supports that give nothing, only the lowest is of interest.
    n_empty = sum(1 for _ in itertools.takewhile(lambda level: not level.itemsets, levels))
    n_empty = min(n_empty, sum(level.exact for level in levels))
    origin = Origin.of(search, transactions.n_transactions)
    return Profile(levels[max(n_empty - 1, 0) :], origin)


def _thresholds(n: int, lowest: int) -> dict[int, float]:
    """Counts that descend to `lowest`, each with the highest round support that means it."""
    tenths = (tenth / 10 for tenth in range(10, 0, -1))
    smaller = (digit / 10**power for power in range(2, 11) for digit in (5, 2, 1))
    supports: dict[int, float] = {}
    for support in itertools.chain(tenths, smaller):
        if (count := count_for(support, n)) >= lowest:
            supports.setdefault(count, support)
    supports.setdefault(lowest, lowest / max(n, 1))
    return supports


def _levels(data: Transactions, search: Search, limits: Limits, seconds: float) -> list[Level]:
    grace = seconds * _SHARE_FOR_ADDING_UP
    deadline = time.perf_counter() + seconds - grace
    supports = _thresholds(data.n_transactions, search.threshold(data.n_transactions))
    # A set stays frequent, closed or a generator at any lower support, but not maximal.
    nested = search.kind != "maximal"
    levels: list[Level] = []
    last = Level(1.0, 1, 0, 0, exact=True)
    while len(levels) < len(supports) and (nested or last.exact):
        leap = nested and len(data.codes) > _ITEMS_PER_SET_TO_LEAP * max(last.itemsets, _FEW_SETS)
        counts = list(supports)[len(levels) :][: _LEAP if leap else 1]
        left = deadline - time.perf_counter()
        amounts, exact = [(0, 0)] * len(counts), False
        if last.exact and left > 0:
            run_limits: Any = {**limits, "timeout": left}
            with contextlib.suppress(LimitExceeded), Run(**run_limits) as run:
                amounts, exact = _measure(data, search, counts, run, grace)
        for count, amount in zip(counts, amounts, strict=True):
            known = max(amount, (last.itemsets, last.bytes)) if nested and not exact else amount
            levels.append(last := Level(supports[count], count, *known, exact))
    return levels


def _measure(
    data: Transactions, search: Search, counts: list[int], run: Run, grace: float
) -> tuple[list[tuple[int, int]], bool]:
    """The number and the bytes of the sets found at each of the descending counts, and whether
    those are all."""
    job, exact = Job.of(data, search.at_count(counts[-1]), run), True
    problem = job.problem
    tallies: list[Tally] = []
    try:
        counting.search_into(tallies, job)
    except LimitExceeded:
        if not tallies:
            raise
        exact = False
    run.timeout = (run.timeout or 0) + grace
    spectrum = counting.spectrum_of(tallies, job)

    def amount(count: int) -> tuple[int, int]:
        by_size = spectrum.where(min_count=count).by_size()
        n_labels = len(problem.data_codes) - int((problem.counts < count).sum())
        item_bytes = code_type(n_labels)().itemsize
        n_bytes = sum(n * (BYTES_PER_SET + size * item_bytes) for size, n in by_size.items())
        return sum(by_size.values()), n_bytes

    return list(map(amount, counts)), exact
