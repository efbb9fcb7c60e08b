"""Graduation clearance: who is about to finish, and the registrar's sign-off against a stored copy of the audit."""
