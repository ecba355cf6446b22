"""Finds every problem in a set of packs."""
