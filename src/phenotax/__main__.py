"""`python -m phenotax`."""

from phenotax.cli import main

main()
