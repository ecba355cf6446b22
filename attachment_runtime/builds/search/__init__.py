"""Finding valid builds: complete, random or best."""
