"""Parsers that learn from text alone."""
