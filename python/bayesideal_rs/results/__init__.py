"""Fits, and what is computed from their draws."""
