"""Skeletons, sockets, humanoid roles, retargeting, garment fit and bounds. Nothing here knows a component."""
