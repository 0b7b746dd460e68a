"""A search for the k most frequent sets.

It prunes by the worst of the k best sets so far. But a miner drops items and chooses its form by a
fixed threshold, so that is first set to a guess, and lowered for as long as it gives too few sets.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from _fimcore.base.workspace import Workspace
from _fimcore.report.best import Best, Contender
from _fimcore.report.guess import likely_count
from _fimcore.report.ranking import Ranking
from fimcore.mining.job import Job
from fimcore.options import Search
from fimcore.problem import included_and_excluded, rows_holding
from fimcore.results import Itemsets
from fimcore.results.columns import code_type
from fimcore.run import Run
from fimcore.transactions import Transactions

# Each guess aims at this many times k sets. One that is too low costs far less than a new search.
_SURPLUSES = (1.5, 12, 200)
# Guessing takes time for each set, and so many leave little to prune anyway.
_MAX_SETS_TO_GUESS = 1 << 24
# More than any memory holds, and few enough for native code.
_MAX_K = 2**60


def most_frequent(data: Transactions, search: Search, k: int, run: Run) -> Itemsets:
    def best_at(raised: Search) -> Itemsets:
        return best_of(Job.of(data, raised, run), k)

    return first_with_k(data, search, k, _guesses(data, search, min(k, _MAX_K), run), best_at)


def first_with_k(
    data: Transactions,
    search: Search,
    k: int,
    guesses: Iterable[int],
    best_at: Callable[[Search], Itemsets],
) -> Itemsets:
    """The k best sets, from the first of some falling thresholds that gives so many, or else from
    that of `search` itself."""
    # A set that is maximal at a higher threshold need not be so at the one that was asked for.
    for guess in () if search.kind == "maximal" else guesses:
        if guess <= search.threshold(data.n_transactions):
            break
        if len(best := best_at(search.at_count(guess))) == k:
            return best
    return best_at(search)


def best_of(job: Job, k: int) -> Itemsets:
    data_codes = np.sort(job.problem.data_codes)
    is_used = np.zeros(len(data_codes), np.uint8)
    codes, offsets, counts = _search(job, min(k, _MAX_K)).take(is_used)
    used = np.flatnonzero(is_used)
    code_of = np.empty(len(data_codes), code_type(len(used)))
    code_of[used] = np.arange(len(used))
    labels = map(job.problem.data.labels.__getitem__, data_codes[used].tolist())
    origin = job.origin(is_empty=not len(counts))
    return cut_off_at(k, Itemsets(code_of.take(codes), offsets, counts, labels, origin))


def cut_off_at(k: int, best: Itemsets) -> Itemsets:
    """If there are k sets, have their origin say that some were left out, and from what count."""
    if len(best) == k:
        lowest = best.min_count if best.origin.kind == "maximal" else int(best.counts[-1])
        best.origin = dataclasses.replace(best.origin, complete=False, min_count=lowest)
    return best


def _guesses(data: Transactions, search: Search, k: int, run: Run) -> Iterator[int]:
    """Falling counts that k sets are likely to reach."""
    included, excluded = included_and_excluded(data, search)
    source = rows_holding(data, included, run) if included else data
    total, counts = source.n_transactions, source.item_counts
    is_searched = counts >= min(search.threshold(data.n_transactions), total + 1)
    is_searched[included + excluded] = False
    if search.kind != "all":
        is_searched &= counts < total
    descending = np.sort(counts[is_searched].astype(np.int32))[::-1].copy()
    del source
    min_size, max_size = (
        min(size - len(included), len(descending) + 1)
        for size in (search.min_size, search.max_size or len(data.labels))
    )
    likely = partial(likely_count, Workspace(run), descending, total)
    # Enough single items give a count that is certain.
    certain = int(descending[k - 1]) if min_size <= 1 <= max_size and k <= len(descending) else 0
    highest = total
    for surplus in _SURPLUSES:
        if (n_sets := int(k * surplus)) > _MAX_SETS_TO_GUESS:
            return
        with run.phase("preparing"):
            guess = max(likely(n_sets, min_size, max_size), certain)
            if min_size > 1:
                # Real items go together, so large sets are far commoner than by independence.
                more = min(n_sets * min_size**2, _MAX_SETS_TO_GUESS)
                guess = max(guess, likely(more, 1, max_size))
        yield (guess := min(guess, highest))
        certain, highest = 0, guess * 9 // 10


def _search(job: Job, k: int) -> Ranking:
    sinks: list[Best] = []
    bar = np.zeros(1, np.int32)
    # Codes in the order of the labels, and as small as can be.
    code_of = job.problem.data_codes.argsort().argsort().astype(np.int32)

    def make_sink() -> Best:
        sinks.append(sink := Best(Workspace(job.run), k, job.problem.min_count, code_of, bar))
        return sink

    def n_found() -> int:
        return min(sum(sink.n_sets for sink in sinks), k)

    list(job.search(make_sink, lambda sink: None, n_found, judge_for=Contender))
    return sinks[0].ranked(sinks[1:])
