"""Degree rules, and the one audit that holds a student's courses against them.

A rule's way from file to page: `parsing` reads its text into the nodes of `syntax`, and `tree` joins a programme's
rules into one tree. `rulebook` says where a course could count in the programmes that a student follows, `allocation`
decides where it does count, and `audit` reports that. `wording` puts rules and results into sentences.
"""
