"""Small files, and a budget under which they count as too large for memory."""

import random
from contextlib import contextmanager
from unittest import mock

from fimcore.io.source import Source
from fimcore.mining import dividing, passes
from fimcore.transactions import row_file
from fimcore.transactions.row_file import Budget

KINDS = ("all", "closed", "maximal", "generators")
LONG = {"layout": "long", "id": "order", "item": "product"}


@contextmanager
def cramped(search_cells=300, batch_cells=150, worker_bytes=2000):
    """Within this, every file is large and the budget is as given."""

    def budget(run):
        return Budget(min(run.threads, 3), worker_bytes, batch_cells, search_cells)

    with (
        mock.patch.object(dividing, "_PARTS_FOR_SMALL_OWNERS", 3),
        mock.patch.object(Source, "is_large", return_value=True),
        mock.patch.object(Budget, "of", budget),
        mock.patch.object(passes, "_BATCHES_PER_TASK", 3),
        mock.patch.object(row_file, "_MAX_SLIVERS", 5),
    ):
        yield


def fimi(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def baskets(n_rows=300, seed=0):
    rng = random.Random(seed)
    return [rng.sample(range(12), rng.randint(1, 5)) for _ in range(n_rows)]


def long_lines():
    lines = [(f"o{order}", item) for order, row in enumerate(baskets()) for item in row]
    random.Random(0).shuffle(lines)
    return lines


def csv(lines, header="order,product"):
    return "\n".join([header, *(",".join(map(str, line)) for line in lines)]).encode()
