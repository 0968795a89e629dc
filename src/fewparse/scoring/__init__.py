"""Bracket scores, their uncertainty, and evalb's report. Nothing here needs torch or Numba."""
