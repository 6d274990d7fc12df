"""The samplers that users call: they check input, run the core and return a fit."""
