"""What mining returns, and the ways to select, show, export and save it."""

from fimcore.results.itemsets import Itemsets
from fimcore.results.origin import Origin
from fimcore.results.spectrum import Spectrum

__all__ = ["Itemsets", "Origin", "Spectrum"]
