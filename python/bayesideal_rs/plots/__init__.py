"""Plots and reports. Each is a method of its fit, and loads matplotlib only when called."""
