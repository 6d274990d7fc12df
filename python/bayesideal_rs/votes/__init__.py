"""Roll calls in memory: who voted how, who held a seat, and ways to select and find them."""
