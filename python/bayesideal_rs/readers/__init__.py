"""From files, frames and arrays to roll calls and tables."""
