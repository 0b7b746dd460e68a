"""The calls that search for itemsets."""

from collections.abc import Generator
from contextlib import closing
from typing import Any, Protocol, TypeAlias, Unpack

from fimcore.io import Data, in_memory_or_stored
from fimcore.miners import table
from fimcore.mining import in_memory
from fimcore.options import Options, Search, begin
from fimcore.results import Itemsets, Spectrum
from fimcore.run import Run
from fimcore.transactions import Transactions
from fimcore.transactions.on_disk import StoredTransactions

_Batches: TypeAlias = Generator[Any, None, None]

_FEWER_SETS = 'Raise min_support or min_count, or use max_size, top_k or kind="closed"'


class _Searcher(Protocol):
    """A module that searches one kind of transactions. Only `find_itemsets` heeds `top_k`."""

    def find_itemsets(self, data: Any, search: Search, run: Run) -> Itemsets: ...
    def count(self, data: Any, search: Search, run: Run) -> Spectrum: ...
    def itemset_batches(self, data: Any, search: Search, run: Run) -> _Batches: ...
    def text_batches(self, data: Any, search: Search, run: Run) -> _Batches: ...


def mine(data: Data, **options: Unpack[Options]) -> Itemsets:
    """Find the frequent itemsets of `data`: a path, `Transactions`, baskets or a boolean matrix.

    One threshold is required:

    - `min_support`: a share of the transactions, such as `0.01` or `"1%"`;
    - `min_count`: a number of transactions;
    - `top_k`: the k most frequent sets, alone or with one of the other two.

    These choose among the frequent sets:

    - `kind`: "all" (the default), "closed", "maximal", "generators", "nonderivable" or
      "closed-nonderivable";
    - `min_size` and `max_size`: how many items a set has (default: 1 or more);
    - `include`: items that every set holds; `exclude`: items to remove from the data first.

    These change how the search runs, but not which sets it finds:

    - `algorithm`: one of `fimcore.algorithms()` (default "auto");
    - `threads`: by default, the cores that this process may use;
    - `memory_limit`: bytes or text such as "2GB"; by default, a safe share of what is available.
      A file that is too large for it is worked through on disk;
    - `timeout`: in seconds;
    - `progress`: whether to show a bar; by default, on a terminal or in a notebook after 2 s.

    The result is whole, or else `LimitExceeded` is raised.

    >>> mine([["tea", "milk"], ["tea"], ["milk", "tea"]], min_count=3).to_dict()
    {frozenset({'tea'}): 3}
    """
    search, run = _begin(options, f"{_FEWER_SETS}; count() and stream() need no room for the sets.")
    with run:
        return find_itemsets(in_memory_or_stored(data, run), search, run)


def count(data: Data, **options: Unpack[Options]) -> Spectrum:
    """Search as `mine` does, keeping only how many sets there are of each size and count."""
    search, run = _begin(options, f"{_FEWER_SETS}.")
    with run:
        transactions = in_memory_or_stored(data, run)
        if search.top_k is not None:
            from fimcore.mining import held

            return held.spectrum_of(find_itemsets(transactions, search, run))
        return _searcher_for(transactions).count(transactions, search, run)


def stream(data: Data, **options: Unpack[Options]) -> Generator[Itemsets, None, None]:
    """The sets that `mine` finds, in the same order, in batches and in bounded memory.

    With `top_k` the k sets are held, since none is certain before the end. The time between
    batches does not count towards `timeout`.
    """
    return _stream(data, *_begin(options, f"{_FEWER_SETS}."), as_text=False)


def stream_text(data: Data, **options: Unpack[Options]) -> Generator[memoryview, None, None]:
    """As `stream`, with each batch as FIMI lines."""
    return _stream(data, *_begin(options, f"{_FEWER_SETS}."), as_text=True)


def find_itemsets(data: Transactions, search: Search, run: Run) -> Itemsets:
    """`mine`, as one step of a larger call."""
    return _searcher_for(data).find_itemsets(data, search, run)


def _searcher_for(data: Transactions) -> _Searcher:
    if not isinstance(data, StoredTransactions):
        return in_memory
    from fimcore.mining import large

    return large


def _begin(options: Options, ways_out: str) -> tuple[Search, Run]:
    search, run = begin(options, ways_out)
    table.find(search.algorithm, search.kind)
    return search, run


def _stream(data: Data, search: Search, run: Run, as_text: bool) -> _Batches:
    with run:
        transactions = in_memory_or_stored(data, run)
        if search.top_k is not None:
            from fimcore.mining import held

            sets = find_itemsets(transactions, search, run)
            yield from held.text_of(sets, run.threads) if as_text else held.batches_of(sets)
            return
        searcher = _searcher_for(transactions)
        batches_of = searcher.text_batches if as_text else searcher.itemset_batches
        with closing(batches_of(transactions, search, run)) as batches:
            for batch in batches:
                with run.paused():
                    yield batch
