"""Getting data in: order lines to itemsets, lists, FIMI files, and ten times the rows."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import datasets
from bench.cases import timing_parser
from bench.measure import measure
from bench.table import Table

DATASETS = ["chess", "connect", "covtype", "retail", "BMS-WebView-2", "T10I4D100K"]
N_PRODUCTS = 68_000
LINES_PER_ORDER = 10
MIN_SUPPORT = 0.001

Timed = Callable[[], Any]


def order_lines(n_lines: int) -> Any:
    """A pandas frame of orders and product names in no order. Popularity follows Zipf's law."""
    import pandas as pd
    import pyarrow as pa

    random = np.random.default_rng(0)
    popularity = 1 / np.arange(10, N_PRODUCTS + 10)
    products = random.choice(N_PRODUCTS, n_lines, p=popularity / popularity.sum())
    names = pa.array([f"product number {n} of the range" for n in range(N_PRODUCTS)])
    orders = random.permutation(n_lines) // LINES_PER_ORDER
    return pd.DataFrame({"order": orders, "product": names.take(products).to_pandas()})


def min_count(n_lines: int) -> int:
    return max(round(n_lines / LINES_PER_ORDER * MIN_SUPPORT), 2)


def fimcore_route(n_lines: int, threads: int, form: str) -> Timed:
    import pyarrow.compute  # noqa: F401 (or it would be imported on the clock)

    import fimcore

    frame = order_lines(n_lines)
    limits: Any = {"threads": threads, "progress": False}
    if form == "pandas":
        load = partial(fimcore.Transactions.from_long, frame, "order", "product", **limits)
    elif form == "Polars":
        import polars as pl

        load = partial(fimcore.Transactions.from_long, pl.from_pandas(frame), **limits)
    else:
        load = partial(fimcore.read, form, "long", **limits)
    return lambda: fimcore.mine(load(), min_count=min_count(n_lines), **limits)


def pyfim_route(n_lines: int) -> Timed:
    import fim

    frame = order_lines(n_lines)

    def route() -> Any:
        # Of the ways to group, this one is the quickest with text items.
        products = frame["product"].astype(object)
        baskets = products.groupby(frame["order"], sort=False).agg(list).tolist()
        return fim.fpgrowth(baskets, supp=-min_count(n_lines), report="a")

    return route


def rusket_route(n_lines: int, threads: int) -> Timed:
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    import rusket

    frame = order_lines(n_lines)
    support = (min_count(n_lines) - 0.5) / frame["order"].nunique()
    return lambda: rusket.mine(rusket.from_transactions(frame, "order", "product"), support)


def lists_of(path: Path, as_text: bool) -> list[list[Any]]:
    rows = datasets.read_lists(path)
    return [[f"item {item}" for item in row] for row in rows] if as_text else rows


def fimcore_lists(path: Path, as_text: bool) -> Timed:
    import fimcore

    rows = lists_of(path, as_text)
    return lambda: fimcore.Transactions(rows).item_counts


def pyfim_lists(path: Path, as_text: bool) -> Timed:
    """No item is frequent, which leaves pyfim nothing to do but to take in and count."""
    import fim

    rows = lists_of(path, as_text)
    return partial(fim.fpgrowth, rows, supp=-(len(rows) + 1), report="#")


def fimcore_file(path: Path, threads: int) -> Timed:
    import fimcore

    return partial(fimcore.read, path, threads=threads)


def orders(options: argparse.Namespace, timed: Any) -> None:
    n, threads = options.lines, options.threads
    table = Table(
        f"{n:,} order lines to itemsets", "s", "added MiB", "sets", "s / fimcore", tsv=options.tsv
    )
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "orders.csv"))
        order_lines(n).to_csv(path, index=False)
        routes = {
            "fimcore, pandas": (fimcore_route, n, threads, "pandas"),
            "fimcore, Polars": (fimcore_route, n, threads, "Polars"),
            "fimcore, CSV file": (fimcore_route, n, threads, path),
            "pandas groupby and pyfim": (pyfim_route, n),
            "rusket": (rusket_route, n, threads),
        }
        runs = []
        for name, arguments in routes.items():
            runs.append(run := timed(*arguments, answer=len))
            ratio = run.seconds / runs[0].seconds
            table.row(name, run.failure or run.seconds, run.added_mib, run.answer, ratio)
    if len({run.answer for run in runs if not run.failure}) != 1:
        sys.exit("The routes found different numbers of itemsets.")


def lists(options: argparse.Namespace, timed: Any) -> None:
    table = Table("lists of lists", "fimcore ms", "pyfim ms", "pyfim / fimcore", tsv=options.tsv)
    for name, packed in options.files.items():
        with datasets.unpacked(packed) as path:
            for as_text in (False, True):
                ours, theirs = (
                    timed(f, path, as_text).seconds for f in (fimcore_lists, pyfim_lists)
                )
                kind = "text" if as_text else "integers"
                table.row(f"{name}, {kind}", ours * 1e3, theirs * 1e3, theirs / ours)


def files(options: argparse.Namespace, timed: Any) -> None:
    many = f"MB/s, {options.threads} threads"
    table = Table("FIMI file", "MB", "ms", "MB/s", many, tsv=options.tsv)
    for name, packed in options.files.items():
        with datasets.unpacked(packed) as path:
            size = path.stat().st_size / 1e6
            one, more = (timed(fimcore_file, path, n).seconds for n in (1, options.threads))
            table.row(name, size, one * 1e3, size / one, size / more)


def scaling(options: argparse.Namespace, timed: Any) -> None:
    import fimcore

    table = Table(
        "ten times the rows", "s", "s, tenfold", "growth", "memory growth", tsv=options.tsv
    )
    sizes = (options.lines, 10 * options.lines)

    def row(name: str, small: Any, large: Any) -> None:
        growth = large.seconds / small.seconds, large.added_mib / (small.added_mib or np.nan)
        table.row(name, small.seconds, large.seconds, *growth)

    runs = [timed(fimcore_route, n, options.threads, "pandas") for n in sizes]
    row("order lines to itemsets", *runs)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}.dat") for n in sizes]
        for n, path in zip(sizes, paths, strict=True):
            with path.open("wb") as file:
                file.writelines(fimcore.generate_text(n // LINES_PER_ORDER))
        row("FIMI file", *(timed(fimcore_file, path, options.threads) for path in paths))
        row("lists of lists", *(timed(fimcore_lists, path, False) for path in paths))


PARTS = {"orders": orders, "lists": lists, "files": files, "scaling": scaling}


def main() -> None:
    parser = timing_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--datasets", nargs="+", default=DATASETS, metavar="NAME")
    parser.add_argument("--lines", type=int, default=1_500_000, help="(default 1,500,000)")
    parser.add_argument("--threads", type=int, default=2, help="of fimcore and rusket (default 2)")
    options = parser.parse_args()
    found = {name: datasets.find(options.folder, name) for name in options.datasets}
    if absent := [name for name, path in found.items() if path is None]:
        print(f"Left out, as {options.folder} lacks them: {', '.join(absent)}", file=sys.stderr)
    options.files = {name: path for name, path in found.items() if path}
    for part in options.parts:
        PARTS[part](options, partial(measure, repeats=options.repeats, limit=options.limit))
        print()
