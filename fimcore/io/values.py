"""What a column of text means: missing values, integers and numbers."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fimcore.io.text import PLAIN_INT64, Text, typed
from fimcore.run import Run
from fimcore.transactions.arrow import mapped
from fimcore.transactions.coding import Coded, recoded
from fimcore.transactions.notes import warn

# Among words these may be meant, as NA is for Namibia. Among numbers they are not.
_MISSING_NUMBERS = ["na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "."]
_MISSING_NUMBERS += ["#div/0!", "#value!", "#num!", "#ref!"]  # a spreadsheet's failed formulas
# With more numbers than this, one or two words are slips rather than categories.
_MANY_NUMBERS = 10
_MOST_SLIPS = 2
# Most columns that do not fit a pattern show it within so many values.
_FIRST_VALUES = 256


def without(run: Run, column: Coded, texts: Sequence[str]) -> Coded:
    """The column with `texts` as missing values."""
    if not texts:
        return column
    absent = mapped(run, partial(pc.is_in, value_set=pa.array(texts, pa.string())), column.values)
    if not absent.true_count:
        return column
    return recoded(run, column.codes, pc.if_else(absent, None, column.values))


def as_labels(run: Run, column: Coded) -> Coded:
    """Integers if all values are plain ones."""
    if not _misfits(run, column.values, PLAIN_INT64):
        return Coded(column.codes, mapped(run, _as_integers, column.values))
    if not _misfits(run, column.values, "-?[0-9]+"):
        return Coded(column.codes, np.array(typed(column.values.tolist()), object))
    return column


def as_numbers(
    text: Text, column: Coded, name: Hashable, decimal: str | None, separator: str = ","
) -> Coded:
    """Numbers if all values are numbers. Codes with leading zeros stay text."""
    run = text.run
    values = mapped(run, _without_gaps, column.values)
    if len(values) == values.null_count > 0:
        return column
    values = _without_unit(run, values)
    if not _misfits(run, values, PLAIN_INT64):
        return recoded(run, column.codes, mapped(run, _as_integers, values), numeric=True)
    misfits = {mark: _misfits(run, values, _number_pattern(mark)) for mark in decimal or ".,"}
    marks = [mark for mark, words in misfits.items() if not words]
    if not marks:
        words = min(misfits.values(), key=len)
        if len(words) <= _MOST_SLIPS and len(values) > _MANY_NUMBERS + len(words):
            cause = (
                f"column {name!r} is not binned, because it holds {words[0]!r} among its numbers. "
                f"If that is a missing value, pass missing={words[:1]!r}."
            )
            warn(str(text.error(cause, text.line_of(words[0]))))
        return column
    # Semicolons are what spreadsheets write where a point groups thousands.
    beyond_doubt = "[^.,]*" if separator == ";" else "[^,]*"
    if len(marks) == 2 and (doubtful := _misfits(run, values, beyond_doubt)):
        raise text.error(
            f"the mark in {doubtful[0]!r} in column {name!r} could set off decimals or thousands. "
            'Pass decimal="," or decimal=".".',
            text.line_of(doubtful[0]),
        )
    numbers = mapped(run, partial(_as_floats, marks[0]), values)
    return recoded(run, column.codes, numbers, numeric=True)


def _as_integers(texts: Any) -> Any:
    return texts.cast(pa.int64())


def _as_floats(decimal: str, texts: Any) -> Any:
    if decimal == ".":
        with suppress(pa.ArrowInvalid):  # thousands are set off
            return texts.cast(pa.float64())
    digits = pc.replace_substring_regex(texts, "[, ]" if decimal == "." else "[. ]", "")
    return pc.replace_substring(digits, ",", ".").cast(pa.float64())


def _without_gaps(texts: Any) -> Any:
    gaps = pc.is_in(pc.ascii_lower(texts), pa.array(_MISSING_NUMBERS))
    return pc.if_else(gaps, None, texts) if gaps.true_count else texts


def _without_unit(run: Run, texts: Any) -> Any:
    """Without a currency or percent sign, if all have the same one, as in a formatted column."""
    first = next((str(value) for value in texts if value.is_valid), "")
    sign = next((sign for sign in "$€£¥%" if sign in first), None)
    if sign is None or _misfits(run, texts, f"-?[{sign}] ?-?[0-9.].*|.*[0-9] ?[{sign}]"):
        return texts
    once = {"pattern": f" ?[{sign}] ?", "replacement": "", "max_replacements": 1}
    return mapped(run, partial(pc.replace_substring_regex, **once), texts)


def _number_pattern(decimal: str) -> str:
    group = "[, ]" if decimal == "." else "[. ]"
    whole = f"(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+)"
    return f"[-+]?(({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?|[iI]nf)"


def _misfits(run: Run, texts: Any, pattern: str) -> list[str]:
    """The texts that do not match, nulls apart. Of many, just one more than could be slips."""

    def misfits_in(part: Any) -> Any:
        return part.filter(pc.invert(pc.match_substring_regex(part, f"^(?:{pattern})$")))

    found = misfits_in(texts[:_FIRST_VALUES])
    if len(found) <= _MOST_SLIPS and len(texts) > _FIRST_VALUES:
        found = mapped(run, misfits_in, texts)
    return list(found[: _MOST_SLIPS + 1].to_pylist())
