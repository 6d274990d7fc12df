"""The layouts of particular publishers."""
