"""The report across programmes, for people who may see no student."""
