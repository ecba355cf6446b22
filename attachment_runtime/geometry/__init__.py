"""Mesh algorithms on NumPy arrays, with no Panda3D: simplifying, finding what a garment covers, and fitting."""
