"""Input: roll calls with their readers and checks, and the data of a regression."""
