"""The classes that users hold: a `Posterior`, with its summaries and plots as methods."""
