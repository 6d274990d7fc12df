"""A regression's response and design matrix, checked, from arrays or from a formula."""
