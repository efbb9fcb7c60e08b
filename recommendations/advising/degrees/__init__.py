"""The degree audit as people see it: a student's progress, "What if I change", and the registrar's rule editor."""
