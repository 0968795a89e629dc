"""`python -m fewparse`."""

from fewparse.cli import main

main()
