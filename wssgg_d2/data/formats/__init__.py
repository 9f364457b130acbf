"""One reader a format. Each takes a path, and a split if the format has any."""
