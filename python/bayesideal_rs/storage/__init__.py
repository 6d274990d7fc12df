"""Posteriors on their way to and from files and other libraries."""
