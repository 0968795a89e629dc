"""Making the parsers that others start from, such as the built-in ones, out of whole treebanks."""
