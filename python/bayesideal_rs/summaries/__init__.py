"""Tables and answers, each a function of a `Posterior`."""
