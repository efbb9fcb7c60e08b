"""Plans to graduation, for one student at a time. Courses and terms go by their names here.

`checker` names a plan's problems. `solver` finds plans: it states a `task` from what the `degree` still needs, starts
from a `quick` plan, shortens that with an integer `program` unless the `bounds` rule it out, and ends with `polishing`.
Where there is no plan, it asks `blockers`.
"""
