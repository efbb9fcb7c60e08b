"""A pass over the records after each change: rule flags, a summary of each student, and programme figures."""
