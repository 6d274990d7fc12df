"""The `bayesideal` command."""

from bayesideal_rs.cli.entry import main, program

__all__ = ["main", "program"]
