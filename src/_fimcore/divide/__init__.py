"""Conditional databases, and the search over them that Eclat, LCM, FP-growth and SaM share."""
