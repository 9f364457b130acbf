"""One reader a format. Each takes a path and returns a `Dataset`."""
