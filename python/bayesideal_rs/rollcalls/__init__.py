"""`RollCall`, which takes the votes that a reader found, and what works on a whole one."""
