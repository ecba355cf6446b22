"""What a catalog says about a build: its problems, its stats, what else would fit."""
