"""Criteria besides the count, which prune or withhold sets under any miner."""
