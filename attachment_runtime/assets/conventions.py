"""What the converter writes into a model for the runtime to recognise."""

HIDDEN_SCALE = 2.0**-10
"""Stands for a joint's scale of zero, which has no inverse. No artist types this number, so sockets can tell it."""
