"""The training loop, and the recipes that are made of it."""
