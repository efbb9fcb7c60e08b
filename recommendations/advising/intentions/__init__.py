"""What a student means to take: the one model under their advice, what-if, plans, the advisor's view and the API.

`stated` reads what the student and their advisor have chosen, and `records` what the institution says. `context` puts
the two together into the set for next term, and `planning` carries that on to graduation.
"""
