"""Roll-call data: the container, its readers and its checks."""
