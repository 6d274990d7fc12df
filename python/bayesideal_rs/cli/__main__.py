"""`python -m bayesideal_rs.cli`."""

from bayesideal_rs.cli import program

program()
