"""Everything that a reader infers and was not told.

A guess is made only where there is one reading. It is recorded with `note`, and an option overrides
it. Where there are two readings, the input is refused, naming the place and that option.
"""
