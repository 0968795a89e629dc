"""The span parser (Kitaev and Klein 2018)."""
