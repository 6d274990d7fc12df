"""The parts of a set of votes: who voted how, who held a seat, and how to select them."""
