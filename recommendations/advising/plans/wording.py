"""The planner's findings as sentences in the reader's language."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from recommendations.advising.phrases import Title, number, rule_text

if TYPE_CHECKING:
    from recommendations.engine.planner.problems import Problem


# By the value of `problems.ProblemKind`.
SENTENCES = {
    "not_in_catalogue": gettext_noop("%(course)s is no longer in the catalogue."),
    "term_gone": gettext_noop("%(course)s is not passed yet, and %(term)s can no longer be planned."),
    "passed": gettext_noop("You have already passed %(course)s."),
    "done": gettext_noop("%(course)s already counts as done, through an equivalent course or a waiver."),
    "in_progress": gettext_noop("You are taking %(course)s, or an equivalent, now."),
    "registered": gettext_noop("You are already registered for %(course)s in an earlier term."),
    "met_elsewhere": gettext_noop("You seem to have met %(course)s elsewhere. Ask your advisor to confirm it."),
    "equivalent": gettext_noop("%(course)s repeats an equivalent course that you have passed or are taking."),
    "precluded": gettext_noop("%(course)s earns no credits beside a course that you have passed or are taking."),
    "no_attempts": gettext_noop("You have no attempts left for %(course)s."),
    "twice": gettext_noop("%(course)s earns no credits beside %(others)s, which is also in this plan."),
    "term_off": gettext_noop("%(course)s is in %(term)s, which you have marked as a term off."),
    "not_offered": gettext_noop("%(course)s is not offered in %(term)s."),
    "out_of_season": gettext_noop("%(course)s is not usually offered at the time of year of %(term)s."),
    "prerequisites": gettext_noop("%(course)s needs %(rule)s before %(term)s."),
    "corequisites": gettext_noop("%(course)s needs %(rule)s in %(term)s or earlier."),
    "overload": gettext_noop("%(term)s has %(amount)s credits, and the limit is %(limit)s."),
    "barred": gettext_noop("By our records, a rule bars you from going on. Please talk to your advisor."),
    "deadline": gettext_noop("“%(name)s” must be passed by the end of %(term)s."),
    "average_out_of_reach": gettext_noop(
        "“%(name)s” needs an average of %(limit)s, and the best that you could reach is %(amount)s."
    ),
    "supposes_grade": gettext_noop("You pass %(course)s with %(name)s or better."),
    "supposes_average": gettext_noop(
        "You average %(amount)s or better in the courses ahead, because “%(name)s” needs an average of %(limit)s."
    ),
    "supposes_approval": gettext_noop("Staff confirm “%(name)s”."),
    "rule_unmet": gettext_noop("No courses that you can still take would meet “%(name)s”."),
    "unconfirmed": gettext_noop("%(course)s asks for %(rule)s. Our records cannot tell whether you meet that."),
    "may_not_run": gettext_noop("It is not known yet whether %(course)s will be offered in %(term)s."),
    "last_attempt": gettext_noop("This would be your last attempt at %(course)s."),
    "no_curriculum": gettext_noop("No degree requirements are on record for your programme."),
    "never_offered": gettext_noop("%(course)s is needed, but is not expected in any term that has room for it."),
    "too_large": gettext_noop("%(course)s has %(amount)s credits, more than the limit of %(limit)s for a term."),
    "out_of_reach": gettext_noop("%(course)s needs %(rule)s, which cannot be reached."),
    "loop": gettext_noop("These courses each wait for another of them: %(others)s."),
    "too_few_credits": gettext_noop(
        "“%(name)s” needs %(limit)s more credits, and the courses that you can still take there bring %(amount)s."
    ),
    "pinned_too_early": gettext_noop(
        "%(course)s is pinned to %(term)s, but needs %(rule)s first, which takes until %(name)s."
    ),
    "pins": gettext_noop("The pinned courses cannot all stay where they are: %(others)s."),
    "too_long": gettext_noop("No plan of up to %(amount)s terms with %(limit)s credits each keeps all the rules."),
    "out_of_time": gettext_noop("No plan was found in time. Try again, or pin fewer courses."),
}


def sentence(problem: "Problem", title: Title) -> str:
    return _(SENTENCES[problem.kind]) % {
        "course": title(problem.course_id),
        "term": problem.term,
        "rule": rule_text(problem.rule, title) if problem.rule else "",
        "others": ", ".join(map(title, problem.others)),
        "name": problem.name or title(problem.course_id),
        "amount": number(problem.amount),
        "limit": number(problem.limit),
    }
