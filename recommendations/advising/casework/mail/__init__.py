"""E-mail to students, and the advisors' weekly digest."""
