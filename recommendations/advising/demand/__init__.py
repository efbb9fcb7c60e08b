"""The demand forecast as programme advisors and the registrar read it."""
