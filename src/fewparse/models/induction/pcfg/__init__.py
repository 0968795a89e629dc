"""Neural PCFGs: networks that give a grammar, and grammars that score and parse sentences."""
