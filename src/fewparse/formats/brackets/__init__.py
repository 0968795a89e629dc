"""Trees in round or square brackets."""
