"""The options of `read`, checked."""

import codecs
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from fimcore import checks
from fimcore.errors import InputError
from fimcore.transactions.binning import BinsOption

LAYOUTS = ("baskets", "long", "onehot", "table")
_ONLY_FOR = {
    "names": ("long", "onehot", "table"),
    "id": ("long", "onehot", "table"),
    "item": ("baskets", "long"),
    "columns": ("onehot", "table"),
    "decimal": ("onehot", "table"),
    "positive": ("onehot",),
    "bins": ("table",),
}


@dataclass(eq=False, repr=False)
class ReadOptions:
    """`fimcore.read` describes each."""

    layout: str = "baskets"
    sep: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    names: Sequence[Hashable] | None = None
    skip_rows: int | None = None
    keep_empty: bool = False
    missing: Sequence[str] | None = None
    decimal: str | None = None
    fold_case: bool = False
    id: Any = None
    item: Any = None
    columns: Any = None
    positive: bool = False
    bins: BinsOption = None

    def check(self) -> None:
        self.layout = checks.one_of("layout", self.layout, LAYOUTS)
        for name, layouts in _ONLY_FOR.items():
            value = getattr(self, name)
            if value is not None and value is not False and self.layout not in layouts:
                fitting = " or ".join(f'layout="{layout}"' for layout in layouts)
                raise InputError(f'{name}= goes with {fitting}, not layout="{self.layout}".')
        if self.sep is not None:
            self.sep = _separator(self.sep)
        if self.skip_rows is not None:
            self.skip_rows = checks.whole_number("skip_rows", self.skip_rows, 0)
        if self.header is not None and not isinstance(self.header, bool):
            raise InputError(f"header must be True, False or None, not {self.header!r}.")
        if self.decimal is not None:
            checks.one_of("decimal", self.decimal, (".", ","))
        if isinstance(self.names, str):
            raise InputError(f"names must be a list of column names, not {self.names!r}.")
        if self.missing is not None:
            several = isinstance(self.missing, list | tuple | set)
            self.missing = list(map(str, self.missing if several else [self.missing]))
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError):
            raise InputError(f"Unknown encoding {self.encoding!r}.") from None
        self.encoding = codecs.lookup(self.encoding).name

    def allow_fimi(self) -> bool:
        """Whether a file of plain integers means what it does by default."""
        changed = self.header or self.skip_rows or self.missing or self.item is not None
        return self.layout == "baskets" and self.sep in (None, " ") and not changed


def _separator(sep: object) -> str:
    names = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
    if isinstance(sep, str) and len(sep := names.get(sep, sep)) == 1 and sep not in '"\r\n':
        return sep
    raise InputError(f'sep must be one character, "tab" or "space", not {sep!r}.')
