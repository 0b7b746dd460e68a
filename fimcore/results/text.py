"""Labels and large numbers as text."""

import math
import re
from collections.abc import Hashable, Sequence

from fimcore.labels import plain

# Could be taken for two items, for quoting, for the count or for a rule's arrow.
_UNCLEAR_IN_FIMI = re.compile(r'[ "]|^\(|^->$|^$')


def fimi_tokens(labels: Sequence[Hashable]) -> list[bytes]:
    """Each label as it stands in a FIMI line."""
    return [text.encode() for text in label_texts(labels, _UNCLEAR_IN_FIMI)]


def label_texts(labels: Sequence[Hashable], unclear: re.Pattern[str]) -> list[str]:
    """Each label as text, quoted like a JSON string where `unclear` matches, where it cannot be
    printed, and where it is a string that reads like another label ("1" beside 1)."""
    if set(map(type, labels)) == {int}:
        return list(map(str, labels))
    lookalikes = {str(label) for label in labels if not isinstance(label, str)}
    return [
        _quoted(text)
        if unclear.search(text)
        or not text.isprintable()
        or (text in lookalikes and isinstance(label, str))
        else text
        for label, text in zip(labels, map(str, labels), strict=True)
    ]


def digits(number: int) -> str:
    """`str` refuses numbers of over 4,300 digits, which one long basket gives as its total."""
    from decimal import Decimal

    return str(Decimal(number))


def rounded(number: int) -> str:
    """A whole number for people to read."""
    from decimal import Decimal

    return f"{number:,}" if number < 10**30 else f"{Decimal(number):.3e}"


def transactions(number: int) -> str:
    return f"{number:,} transaction{'s' * (number != 1)}"


def json_tokens(labels: Sequence[Hashable]) -> list[bytes]:
    """Each label as a JSON value. Tuples are arrays, and what JSON lacks is text."""
    return [_json_value(label).encode() for label in labels]


def _json_value(label: object) -> str:
    label = plain(label)
    if isinstance(label, tuple):
        return f"[{','.join(map(_json_value, label))}]"
    if type(label) in (int, bool) or (type(label) is float and math.isfinite(label)):
        return str(label).lower()
    return _quoted(str(label))


def _quoted(text: str) -> str:
    if text.isprintable():
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    import json

    return json.dumps(text)
