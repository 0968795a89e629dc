"""Fair comparisons: trials, selection under a label budget, and reports."""
