"""A screening reads the records after each change, and stores the rule flags, student summaries and programme figures."""
