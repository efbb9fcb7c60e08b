"""One student's stored advice, brought up to date and shaped by what they and their advisor want."""
