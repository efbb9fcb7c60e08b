"""The admin site: signing in, roles, the audit of access, and the home page."""
