"""Merges settled attachments into as few meshes as their materials allow. A game cannot tell, but for the speed."""

from .batcher import Batch, Batcher

__all__ = ["Batch", "Batcher"]
