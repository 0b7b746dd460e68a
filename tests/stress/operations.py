"""Every long operation, as a function that takes the limits of a call."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import fimcore
from fimcore import Transactions, chance, condensed, criteria, imperfect, items, summaries
from fimcore.mining import stream_text
from on_disk import cramped


def drained(stream):
    return lambda *data, **options: sum(map(len, stream(*data, **options)))


def without_limits(call):
    """For a call that takes none."""
    return lambda **limits: call()


def on_disk(call, cells):
    def operation(**limits):
        with cramped(search_cells=cells // 2, batch_cells=cells // 4, worker_bytes=4 * cells):
            return call(**limits)

    return operation


def searches(data, min_count):
    calls = {
        "mine": fimcore.mine,
        "count": fimcore.count,
        "stream": drained(fimcore.stream),
        "text": drained(stream_text),
        "top_k": partial(fimcore.mine, top_k=len(data)),
    }
    for algorithm in fimcore.algorithms():
        # A miner that intersects rows is meant for few of them.
        rows, least = (data, min_count) if "all" in algorithm.kinds else (data[:400], 2)
        for kind in algorithm.kinds:
            options = {"min_count": least, "kind": kind, "algorithm": algorithm.name}
            for name in calls if algorithm.name == "auto" else ["mine"]:
                yield f"{name} {algorithm.name} {kind}", partial(calls[name], rows, **options)


def intake(data, min_count, folder, table):
    baskets = list(data)
    lines = pa.table({"order": np.arange(len(data)).repeat(data.sizes), "item": data.codes})
    (folder / "plain.dat").write_text("".join(f"{' '.join(map(str, row))}\n" for row in baskets))
    (folder / "words.csv").write_text(
        re.sub(r"(\d+)", r"item\1", (folder / "plain.dat").read_text()).replace(" ", ",")
    )
    (folder / "lists.jsonl").write_text("".join(f"{list(row)}\n" for row in baskets))
    pyarrow.csv.write_csv(lines, folder / "long.csv")
    pyarrow.csv.write_csv(pa.table(table), folder / "table.csv")
    pyarrow.parquet.write_table(lines, folder / "long.parquet")
    long = {"id": "order", "item": "item"}
    yield "generate", partial(fimcore.generate, len(data))
    yield "from lists", partial(Transactions, baskets)
    yield "from_long", partial(Transactions.from_long, lines, **long)
    yield "from_table", partial(Transactions.from_table, table)
    yield "from_onehot", partial(Transactions.from_onehot, np.tile(table["x"] > 0, (99, 1)).T)
    for name in ("plain.dat", "words.csv", "lists.jsonl"):
        yield f"read {name}", partial(fimcore.read, folder / name)
    for name in ("long.csv", "long.parquet"):
        yield f"read {name}", partial(fimcore.read, folder / name, "long", **long)
    yield "read table.csv", partial(fimcore.read, folder / "table.csv", "table")
    for kind in ("all", "closed", "generators"):
        mine = partial(fimcore.mine, folder / "plain.dat", min_count=min_count, kind=kind)
        yield f"on disk {kind}", on_disk(mine, len(data.codes))
    read = partial(fimcore.read, folder / "long.csv", "long", **long)
    yield "on disk long.csv", on_disk(read, len(data.codes))


def on_results(data, min_count, folder):
    sets = fimcore.mine(data, min_count=min_count)
    rules = sets.rules(min_confidence=0.1)
    yield "support", partial(fimcore.support, data, sets)
    yield "rules", partial(fimcore.rules, data, min_count=min_count, min_confidence=0.1)
    yield "split", partial(sets.rules, min_confidence=0.5, max_consequent_size=2)
    yield "mean_lift", partial(sets.measure, "mean_lift")
    yield "nonredundant", rules.nonredundant
    yield "significant", partial(rules.significant, correction="holm")
    yield "against general", partial(rules.significant, against="general")
    yield "varied top", partial(rules.top, 5, max_overlap=0.3)
    yield "evaluate", partial(rules.evaluate, data[::2])
    yield "recommend", partial(rules.recommend, data[:2000])
    yield "improvement", without_limits(partial(rules.measure, "improvement"))
    for noun, result in ("sets", sets), ("rules", rules):
        result.save(saved := folder / f"saved-{noun}.parquet")
        for name, call in {
            "sort": result.sort,
            "top": partial(result.top, 100),
            "where": partial(result.where, min_size=3, exclude=data.labels[0]),
            "to_pandas": result.to_pandas,
            "write": partial(result.write, folder / "result.csv"),
            "save": partial(result.save, folder / "result.parquet"),
            "load": partial(fimcore.load, saved),
        }.items():
            yield f"{name} {noun}", without_limits(call)


def extensions(data, min_count, table):
    closed = fimcore.mine(data, min_count=min_count, kind="closed")
    sets = fimcore.mine(data, min_count=min_count)
    unsure = imperfect.Uncertain([dict.fromkeys(row, 0.9) for row in data[:50_000]])
    least, high = {"min_count": min_count}, {"min_support": 0.1, "max_size": 3}
    parents = {label: f"shelf {label % 9}" for label in data.labels}
    curves = {"x": {"low": (-9, -1, 1), "high": (-1, 1, 9)}}
    for call in [
        partial(fimcore.profile, data, **least),
        partial(condensed.generators_with_closures, data, **least),
        partial(condensed.expand, closed),
        partial(condensed.recover_counts, closed, sets),
        partial(criteria.cohesive, data, min_jaccard=0.02, **least),
        partial(criteria.falling_support, data, min_count={1: 2 * min_count, 3: min_count}),
        partial(criteria.tiles, data, min_area=4 * min_count, **least),
        partial(criteria.largest_tiles, data, 10, **least),
        partial(imperfect.fault_tolerant, data, max_missing=1, min_item_support=0.05, **high),
        partial(imperfect.dense, data, min_density=0.7, **high),
        partial(imperfect.with_insertions, data, factors=0.3, **high),
        partial(imperfect.expected, unsure, **least),
        partial(imperfect.probable, unsure, min_probability=0.5, method="sampling", **high),
        partial(chance.surrogate, data),
        partial(chance.p_values, closed, n_surrogates=2),
        partial(chance.beyond_chance, data, n_surrogates=2, **least),
        partial(chance.self_sufficient, sets),
        partial(chance.best_rules, data, 10),
        partial(summaries.code_table, closed[:5000]),
        partial(summaries.chosen_few, closed, threshold=0.01),
        partial(summaries.tiling, closed, 20),
        partial(summaries.features, closed[:5000], data),
        partial(items.taxonomy_itemsets, data, parents, **high),
        partial(items.interval_itemsets, table, bins=4, **high),
        partial(items.fuzzy_rules, table, curves, min_confidence=0.2, **high),
    ]:
        yield call.func.__name__, call


def operations(folder, n_rows, n_items, min_count, pattern=""):
    """(name, operation) for the names in which `pattern` is found. Inputs are made on the way."""
    data = fimcore.generate(n_rows, n_items=n_items, mean_size=6, n_patterns=n_items)
    table = dict(zip("xyz", np.random.default_rng(0).normal(size=(3, n_rows)), strict=True))
    for group, members in {
        "search": searches(data, min_count),
        "intake": intake(data, min_count, folder, table),
        "result": on_results(data, min_count, folder),
        "extension": extensions(data, min_count, table),
    }.items():
        if re.search(pattern.partition(":")[0], group):
            for name, operation in members:
                if re.search(pattern.partition(":")[2], name):
                    yield f"{group}: {name}", operation
