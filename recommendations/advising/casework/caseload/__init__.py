"""An advisor's students as a list, and who looks after whom."""
