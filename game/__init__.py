"""The demo: a firing range that uses only the library's public names."""
