"""Starts, such as the built-in models: what goes into one, and how well one fits new trees."""
