"""`python -m counterfoil`."""

from counterfoil.cli.app import main

main()
