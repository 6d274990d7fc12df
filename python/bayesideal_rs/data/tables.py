"""Reading a table of data from a file."""

from bayesideal_rs.readers.tables import read_table

__all__ = ["read_table"]
