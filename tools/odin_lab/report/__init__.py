"""One self-contained HTML page about a town's record."""
