"""Random databases against brute force, each with a random algorithm, kind, options and tuning.

python -m stress.differential [HOW_MANY [FIRST_SEED]]
"""

import random
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import fimcore
import oracle
import strategies
from _fimcore.simd import kernels
from fimcore.miners import auto, depth, levels
from fimcore.mining import collecting, stream_text
from fimcore.parallel import scheduler
from on_disk import KINDS as KINDS_ON_DISK
from on_disk import cramped, fimi

MAX_TOTAL = 2**31 - 1
SETTINGS = [
    (auto.TUNING, strategies.AUTO_TUNINGS),
    (depth.TUNING, {"packed_items": [0, 2, 5, 16], "tabled_items": [0, 3, 12]}),
    (
        levels.TUNING,
        {"slice_entries": [4, 100, 10**5], "vertical_share": [0, 0.5], "sparse_bias": [0, 1, 1e9]},
    ),
    (vars(levels), {"_MIN_THREADED_ENTRIES": [0, 20_000]}),
    (vars(scheduler), {"PATIENCE": [300, 3000, 150_000], "STREAM_HORIZON": [1000, 10**6]}),
    (vars(collecting), {"BATCH_ITEMS": [20, 200, 10**5]}),
]


def random_database(rng, long_rows):
    shapes = [strategies.dense_rows, strategies.sparse_rows, strategies.wide_rows]
    rows = (strategies.long_rows if long_rows else rng.choice(shapes)).build(rng)
    # Brute force takes time for each distinct row, so most databases have few.
    distinct = rows[: rng.choice([1, 3, 6, 10, 10, 20, 20, 40, 70, len(rows)])]
    rows = rng.choices(distinct, k=len(rows)) if rng.random() < 0.25 else distinct
    database = strategies.database_of(rows, rng)
    return at_the_largest_total(database, rng) if rng.random() < 0.1 else database


def at_the_largest_total(database, rng):
    weights = database.weights or [1] * len(database.rows)
    factor = rng.choice([1, MAX_TOTAL // sum(weights)])
    weights = [weight * factor for weight in weights]
    weights[rng.randrange(len(weights))] += MAX_TOTAL - sum(weights)
    return database._replace(weights=weights, min_count=database.min_count * factor)


def by_mine(data, expected, **options):
    found = fimcore.mine(data, **options)
    assert (found.to_dict(), len(found)) == (expected, len(expected))
    assert "top_k" not in options or list(found.to_dict()) == list(expected)


def by_count(data, expected, **options):
    assert fimcore.count(data, **options).to_dict() == oracle.spectrum(expected)


def by_stream(data, expected, **options):
    rows = [row for batch in fimcore.stream(data, **options) for row in batch]
    assert ({frozenset(items): n for items, n in rows}, len(rows)) == (expected, len(expected))
    assert rows == list(fimcore.mine(data, **options | {"threads": 1}))


def by_text(data, expected, **options):
    lines = [line.split() for line in b"".join(stream_text(data, **options)).splitlines()]
    found = {frozenset(map(int, items)): int(count[1:-1]) for *items, count in lines}
    assert (found, len(lines)) == (expected, len(expected))


def check_rules(data, database, sets, rng, **options):
    asked = {"min_confidence": rng.choice([0.3, 0.8, 1]), "max_consequent_size": rng.randint(1, 2)}
    rules = fimcore.rules(data, **asked, **options)
    sides = [(frozenset(rule.antecedent), frozenset(rule.consequent)) for rule in rules]
    counts = zip(rules["count"], rules["antecedent_count"], rules["consequent_count"], strict=True)
    expected = oracle.rules(database.rows, sets, weights=database.weights, **asked)
    assert (dict(zip(sides, counts, strict=True)), len(rules)) == (expected, len(expected))


def check(seed, folder, tally):
    rng = random.Random(seed)
    # Two in five go to the default, which has the most paths and the most users.
    algorithm = fimcore.algorithms()[0] if rng.random() < 0.35 else rng.choice(fimcore.algorithms())
    kind = rng.choice([*algorithm.kinds, *algorithm.kinds[:3]])
    suits_long_rows = algorithm.name in ("auto", "lcm", "carpenter", "ista")
    long_rows = suits_long_rows and kind in ("closed", "maximal") and rng.random() < 0.1
    database = random_database(rng, long_rows)
    options = {"kind": kind, "min_count": database.min_count}
    if rng.random() < 0.5:
        options |= strategies.selection_for(database, rng)
    if rng.random() < 0.2:
        options["top_k"] = rng.choice([1, 2, 5, 20, 100, 3000])
    brute_force = oracle.mine_long_rows if long_rows else oracle.mine
    expected = brute_force(database.rows, weights=database.weights, **options)
    options |= {"algorithm": algorithm.name, "threads": rng.choice([1, 1, 2, 3, 5])}
    data = fimcore.Transactions(database.rows, weights=database.weights)
    call = rng.choice([by_mine, by_mine, by_count, by_count, by_stream, by_text])
    with ExitStack() as patches:
        if rng.random() < 0.8:
            for table, choices in SETTINGS:
                chosen = {name: rng.choice(values) for name, values in choices.items()}
                patches.callback(table.update, {name: table[name] for name in chosen})
                table.update(chosen)
        kernels.use(rng.choice(kernels.available()))
        tally.update([algorithm.name, kind, kernels.in_use(), f"threads={options['threads']}"])
        tally.update(["databases", *options.keys() - {"algorithm", "kind", "min_count", "threads"}])
        tally["total of 2**31 - 1"] += data.n_transactions == MAX_TOTAL
        tally["itemsets"] += len(expected)
        suits_rules = not long_rows and "top_k" not in options and options.get("max_size") != 1
        if rng.random() < 0.05 and suits_rules:
            tally["rules"] += 1
            del options["algorithm"]
            return check_rules(data, database, expected, rng, **options)
        suits_disk = algorithm.name == "auto" and kind in KINDS_ON_DISK and not database.weights
        if rng.random() < 0.05 and suits_disk and all(database.rows):
            tally["on disk"] += 1
            patches.enter_context(cramped())
            (data := folder / "baskets.dat").write_bytes(fimi(database.rows))
        tally[call.__name__] += 1
        return call(data, expected, **options)


def main(how_many=100_000, first=0):
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + how_many):
            try:
                check(seed, Path(folder), tally)
            except Exception:
                tally["FAILED"] += 1
                print(f"Seed {seed}:", traceback.format_exc(limit=-2), flush=True)
    print(*(f"{name}: {n:,}" for name, n in sorted(tally.items())), sep="\n")
    return tally["FAILED"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
