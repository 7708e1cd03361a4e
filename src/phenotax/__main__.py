"""`python -m phenotax`."""

from phenotax.apps.cli import main

main()
