"""The capabilities of the token's role, each with what is lost without it. Moodle classes them all as reading."""

# Moodle leaves these activities' items out of a grade report for whoever may not view them.
ACTIVITY_KINDS = {
    "assign": "assignments",
    "quiz": "quizzes",
    "workshop": "workshops",
    "h5pactivity": "H5P activities",
    "lti": "external tools",
    "data": "databases",
    "glossary": "glossaries",
    "lesson": "lessons",
}
FOR_GRADE_ITEMS = {
    **{f"mod/{kind}:view": f"courses with graded {name} give no results" for kind, name in ACTIVITY_KINDS.items()},
    "moodle/course:viewhiddenactivities": "courses with a hidden graded activity give no results",
    "moodle/course:ignoreavailabilityrestrictions": "courses with a restricted graded activity give no results",
}
CAPABILITIES = {
    "moodle/course:view": "no course can be read",
    "moodle/course:viewhiddencourses": "hidden and archived courses vanish",
    "moodle/site:accessallgroups": "courses with separate groups cannot be read",
    "gradereport/user:view": "no grade can be read",
    "moodle/grade:viewall": "no grade can be read",
    "moodle/grade:viewhidden": "a total that includes a hidden grade is unknown",
    **FOR_GRADE_ITEMS,
    "moodle/course:viewhiddensections": "due dates in hidden sections are unknown",
    "mod/assign:viewgrades": "a draft counts as handed in, and extensions are unknown",
    "moodle/user:viewdetails": "students vanish from participant lists, so there is no activity",
    "moodle/user:viewalldetails": "nobody is linked by username or ID number",
    "moodle/course:enrolreview": "participant lists cannot tell suspended enrolments, and may be refused",
    "moodle/site:viewuseridentity": "students whom the sync adds have no e-mail address",
    "moodle/course:viewhiddenuserfields": "the last access is unknown, if the site hides it",
    "moodle/category:viewhiddencategories": "hidden categories name no terms",
    "report/completion:view": "course completion is unknown",
}
