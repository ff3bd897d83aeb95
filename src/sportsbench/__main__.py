"""`python -m sportsbench`."""

from sportsbench.cli import main

main()
