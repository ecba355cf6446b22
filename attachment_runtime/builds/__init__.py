"""A build as a value, the forms in which it is stored and shared, its rules and stats, and searches over them."""
