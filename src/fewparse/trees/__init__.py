"""Trees, their notations and their transformations. Nothing here needs torch or Numba."""
