"""What runs inside a measurement's process. A task returns a record: a dict of figures."""
