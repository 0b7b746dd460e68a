"""Starts all threads. They live for one call, so `fork` and concurrent calls are safe."""

from fimcore.parallel.pool import map_ahead, map_in_order, split_rows

__all__ = ["map_ahead", "map_in_order", "split_rows"]
