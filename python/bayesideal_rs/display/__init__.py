"""Fits laid out for reading, as text or HTML."""
