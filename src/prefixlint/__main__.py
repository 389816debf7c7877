"""`python -m prefixlint`."""

from prefixlint.cli import main

main()
