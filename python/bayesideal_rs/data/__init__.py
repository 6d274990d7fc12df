"""The documented home of `read_table`."""
