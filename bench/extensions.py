"""Each extension on real data: on the first quarter of a file's rows, and on all of them."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import fimcore
from bench import datasets
from bench.cases import timing_parser
from bench.measure import measure
from bench.table import Table

DATASETS = ("mushroom", "retail")

#: Takes the `Transactions` and the options, and returns the call to time, whose result has a len.
Setup = Callable[..., Callable[[], Any]]
#: By name: the setup, and its options for each of `DATASETS`.
FEATURES: dict[str, tuple[Setup, tuple[dict[str, Any], ...]]] = {}


def call(name: str) -> Setup:
    """The setup for a function that takes just the data and options, such as "criteria.tiles"."""

    def setup(data: fimcore.Transactions, **options: Any) -> Callable[[], Any]:
        module, _, function = name.rpartition(".")
        holder = getattr(fimcore, module) if module else fimcore
        return partial(getattr(holder, function), data, **options)

    return setup


def feature(name: str, setup: Setup, mushroom: dict[str, Any], retail: dict[str, Any]) -> None:
    """Add a row for each data set. Give thresholds as shares, so that they suit both sizes."""
    FEATURES[name] = setup, (mushroom, retail)


# For scale.
feature("mine", call("mine"), {"min_support": "10%"}, {"min_support": "0.05%"})

# fimcore.condensed, fimcore.criteria and fimcore.imperfect


def from_summary(data: fimcore.Transactions, kind: str, recover: bool, **options: Any) -> Any:
    """Expands a lossless result, or recovers the count of every hundredth frequent set."""
    summary = fimcore.mine(data, kind=kind, **options)
    if recover:
        asked = fimcore.mine(data, **options)[::100]
        return partial(fimcore.condensed.recover_counts, summary, asked)
    return partial(fimcore.condensed.expand, summary)


def uncertain(name: str) -> Setup:
    """Gives each item of each row a probability from 0.5 to 1."""

    def setup(data: fimcore.Transactions, **options: Any) -> Callable[[], Any]:
        chances = np.random.default_rng(0).uniform(0.5, 1, len(data.codes))
        matrix = sparse.csr_array((chances, data.codes, data.offsets))
        rows = fimcore.imperfect.Uncertain.from_matrix(matrix, data.labels)
        return partial(getattr(fimcore.imperfect, name), rows, **options)

    return setup


def at(mushroom: str, retail: str, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Options that differ only in `min_support`."""
    return {"min_support": mushroom, **options}, {"min_support": retail, **options}


for kind in ("nonderivable", "closed-nonderivable"):
    feature(kind, call("mine"), *at("1%", "0.02%", kind=kind))
feature("closures", call("condensed.generators_with_closures"), *at("1%", "0.02%"))
for kind in ("closed", "nonderivable"):
    feature(f"recover from {kind}", from_summary, *at("10%", "0.02%", kind=kind, recover=True))
    feature(f"expand {kind}", from_summary, *at("10%", "0.02%", kind=kind, recover=False))
feature("cohesive", call("criteria.cohesive"), *at("1%", "0.02%", min_jaccard=0.15))
feature(
    "falling support",
    call("criteria.falling_support"),
    {"min_support": {1: "30%", 8: "15%", 16: "5%"}},
    {"min_support": {1: "1%", 3: "0.1%", 5: "0.02%"}},
)
feature(
    "tiles",
    lambda data, rows, **options: call("criteria.tiles")(
        data, min_area=int(rows * len(data)), **options
    ),
    {"rows": 2, "kind": "closed"},
    {"rows": 0.005},
)
feature("largest tiles", call("criteria.largest_tiles"), {"k": 100}, {"k": 100})
feature(
    "fault-tolerant",
    call("imperfect.fault_tolerant"),
    {"max_missing": 1, "min_support": "40%", "min_item_support": "30%"},
    {"max_missing": 1, "min_support": "1%", "min_item_support": "0.5%"},
)
feature("dense", call("imperfect.dense"), *at("25%", "0.1%", min_density=0.9))
feature(
    "insertions",
    partial(call("imperfect.with_insertions"), factors=0.5, min_weight=0.5),
    {"min_support": "30%", "min_item_support": "10%"},
    {"min_support": "2%", "min_item_support": "0.5%"},
)
feature("expected", uncertain("expected"), *at("5%", "0.02%"))
for method in ("normal", "sampling"):
    queries = at("10%", "0.1%", min_probability=0.9, method=method)
    feature(f"probable, {method}", uncertain("probable"), *queries)


# fimcore.items, fimcore.chance and fimcore.summaries


def on_mined(function: Callable[..., Any]) -> Setup:
    """For a function of `Itemsets`. They are mined, untimed, with the options under "mine"."""

    def setup(data: fimcore.Transactions, mine: dict[str, Any], **options: Any) -> Any:
        return partial(function, fimcore.mine(data, **mine), **options)

    return setup


def feature_matrix(sets: fimcore.Itemsets, **limits: Any) -> Any:
    return fimcore.summaries.features(sets, sets.origin.data, **limits).indices


def with_taxonomy(data: fimcore.Transactions, fanout: int, **options: Any) -> Callable[[], Any]:
    """Neither file has a taxonomy, so neighbouring item numbers form two levels of groups."""
    paths = [(n, f"group {n // fanout}", f"division {n // fanout**2}") for n in data.labels]
    return partial(fimcore.items.taxonomy_rules, data, paths, min_confidence=0.5, **options)


def number_table(data: fimcore.Transactions) -> dict[int, Any]:
    """Neither file has numbers, so column j is the mean rarity, as a rank from 0 to 1, of a row's
    items whose code leaves j when divided by 6. A row with no such item has a gap."""
    rarity = np.argsort(np.argsort(-data.item_counts, kind="stable")) / len(data.labels)
    cells = np.arange(len(data)).repeat(data.sizes) * 6 + data.codes % 6
    sums, counts = (np.bincount(cells, w, 6 * len(data)) for w in (rarity[data.codes], None))
    return dict(enumerate((sums / np.where(counts, counts, np.nan)).reshape(-1, 6).T.copy()))


def with_intervals(data: fimcore.Transactions, **options: Any) -> Callable[[], Any]:
    return partial(fimcore.items.interval_rules, number_table(data), min_confidence=0.5, **options)


def with_fuzzy_sets(data: fimcore.Transactions, **options: Any) -> Callable[[], Any]:
    table = number_table(data)
    terms = {f"near {i}0%": np.array([i - 1, i, i + 1]) / 10 for i in range(11)}
    fuzzy_sets = dict.fromkeys(table, terms)
    return partial(fimcore.items.fuzzy_rules, table, fuzzy_sets, min_confidence=0.5, **options)


feature(
    "taxonomy_rules",
    with_taxonomy,
    {"fanout": 3, "min_support": "20%", "max_size": 3},
    {"fanout": 10, "min_support": "0.5%"},
)
feature("interval_rules", with_intervals, *[{"min_support": "2%", "max_size": 3}] * 2)
feature("fuzzy_rules", with_fuzzy_sets, {"min_support": "1%"}, {"min_support": "0.1%"})

COMMON = {"mine": {"min_support": "10%"}}, {"mine": {"min_support": "0.05%"}}
CLOSED = [{"mine": {"min_support": share, "kind": "closed"}} for share in ("0.5%", "0.02%")]
feature("surrogate", call("chance.surrogate"), {}, {})
feature("p_values", on_mined(fimcore.chance.p_values), {"mine": {"min_support": "20%"}}, COMMON[1])
feature(
    "beyond_chance", call("chance.beyond_chance"), {"min_support": "10%"}, {"min_support": "0.1%"}
)
feature("self_sufficient", on_mined(fimcore.chance.self_sufficient), *COMMON)
feature("best_rules by leverage", call("chance.best_rules"), *[{"k": 1000}] * 2)
feature("best_rules by lift", call("chance.best_rules"), *[{"k": 1000, "by": "lift"}] * 2)

feature("code_table", on_mined(fimcore.summaries.code_table), *CLOSED)
feature("chosen_few", on_mined(fimcore.summaries.chosen_few), *CLOSED)
feature("tiling", on_mined(partial(fimcore.summaries.tiling, k=100)), *CLOSED)
feature("features", on_mined(feature_matrix), {"mine": {"top_k": 1000}}, COMMON[1])


def prepared(path: Path, dataset: str, name: str, part: int, threads: int) -> Callable[[], Any]:
    rows = datasets.read_lists(path)
    setup, options = FEATURES[name]
    data = fimcore.Transactions(rows[: len(rows) // part])
    return setup(data, **options[DATASETS.index(dataset)], threads=threads, progress=False)


def main() -> None:
    parser = timing_parser(__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help='such as "retail tiles"')
    parser.add_argument("--threads", type=int, default=2, help="default 2")
    options = parser.parse_args()
    timed = partial(measure, prepared, answer=len, repeats=options.repeats, limit=options.limit)
    columns = ["quarter: rows out", "quarter: s", "all: rows out", "all: s", "all: added MiB"]
    table = Table("feature", *columns, tsv=options.tsv, first_width=36)
    for dataset in DATASETS:
        if (path := datasets.find(options.folder, dataset)) is None:
            sys.exit(f"{options.folder} lacks {dataset}.dat.")
        with datasets.unpacked(path) as plain:
            for name in FEATURES:
                if re.search(options.only, f"{dataset} {name}"):
                    runs = [timed(plain, dataset, name, part, options.threads) for part in (4, 1)]
                    cells = [c for run in runs for c in (run.failure or run.answer, run.seconds)]
                    table.row(f"{dataset} {name}", *cells, runs[-1].added_mib)
