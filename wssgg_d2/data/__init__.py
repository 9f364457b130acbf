"""Readers, dataset registration and the region cache."""
