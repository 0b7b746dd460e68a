"""`mine`, `count` and `stream` for transactions in memory."""

from collections.abc import Generator

from fimcore.mining import collecting, counting
from fimcore.mining.job import Job
from fimcore.options import Search
from fimcore.results import Itemsets, Spectrum
from fimcore.run import Run
from fimcore.transactions import Transactions


def find_itemsets(data: Transactions, search: Search, run: Run) -> Itemsets:
    if search.top_k is None:
        return collecting.collect(Job.of(data, search, run))
    from fimcore.mining import top

    return top.most_frequent(data, search, search.top_k, run)


def count(data: Transactions, search: Search, run: Run) -> Spectrum:
    return counting.tally(Job.of(data, search, run))


def itemset_batches(
    data: Transactions, search: Search, run: Run
) -> Generator[Itemsets, None, None]:
    return collecting.itemset_batches(Job.of(data, search, run))


def text_batches(data: Transactions, search: Search, run: Run) -> Generator[memoryview, None, None]:
    return collecting.text_batches(Job.of(data, search, run))
