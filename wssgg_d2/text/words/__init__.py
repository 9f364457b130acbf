"""Word lists. This is a package so that they are installed."""
