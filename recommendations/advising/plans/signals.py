from django.dispatch import Signal

# Asked with `student` before solving. A receiver returns the ids of courses that the student would rather not take:
# the solver then uses them only where the shortest plan needs them.
unwanted_courses = Signal()
