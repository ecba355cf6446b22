"""Turns a folder of models into a pack: measure each file, guess what it is, and write what is new."""
