"""Skeletons, sockets, garment fit, bounds and pose modifiers. Nothing here knows a component."""
