"""Plots of fits. Each is a method of its fit, returns its axes, and loads matplotlib when called."""
