"""Whether courses can be taken in the same week, and whether they have room.

`sections` has a term's timetable, `seats` what is registered against it, `habits` what a student's records say of their
sections, `weeks` the choice of sections for one student, and `search` the search behind that choice.
"""
