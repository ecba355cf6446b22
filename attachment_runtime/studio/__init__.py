"""Showing gear away from the game: a stage, its camera and lights, pictures, icons and widgets."""
