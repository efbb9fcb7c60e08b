"""The chance of passing each course in progress, from its running total. `docs/this-term.md` has the method."""
