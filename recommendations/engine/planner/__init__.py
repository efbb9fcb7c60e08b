"""Plans to graduation, for one student at a time. Courses and terms go by their names here.

`checker` names a plan's problems. `solver` finds plans: it states a `task` from what the `degree` still needs, starts
from a `greedy` plan, improves that with an integer `program`, and asks `blockers` where there is none.
"""
