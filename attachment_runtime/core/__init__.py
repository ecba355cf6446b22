"""What every other folder builds on: tags, names, signals, problems, pending results and atomic files."""
