"""A limit on how much each person or token may ask for in a minute, shared by the API and the pages that solve."""
