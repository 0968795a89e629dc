"""A trained parser: the object, its folder and its card."""
