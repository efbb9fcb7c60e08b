"""The sentences of the student's pages that are put together from facts."""

import math
from statistics import median

from django.utils.translation import gettext as _

from recommendations.advising.guidance.shapes import GradeEstimate, Semester, Statement
from recommendations.advising.phrases import Title, credits, number, rule_text
from recommendations.engine.eligibility import Obstacle, Verdict
from recommendations.engine.reasons import Peers
from recommendations.engine.scale import GradeScale

# An expected grade is shown with this share of the scale on either side.
GRADE_MARGIN = 0.15
# A load within this share of the student's usual one is "about" that.
SIMILAR_LOAD = 0.15


def obstacles(verdict: Verdict, title: Title, term: str) -> list[Statement]:
    sentences = {
        Obstacle.PASSED: _("You have passed it."),
        Obstacle.DONE: _("It counts as done, through an equivalent course or a waiver."),
        Obstacle.MET_ELSEWHERE: _(
            "You were admitted to a course that builds on it, so we assume that you covered it elsewhere. "
            "It earns no credits until your advisor confirms that."
        ),
        Obstacle.IN_PROGRESS: _("You are taking it, or an equivalent course, now."),
        Obstacle.REGISTERED: _("You are already registered for it."),
        Obstacle.EQUIVALENT: _("You have passed, are taking or are registered for an equivalent course."),
        Obstacle.PRECLUDED: _("It earns no credits beside a course that you have passed, are taking or have booked."),
        Obstacle.NOT_OFFERED: _("As far as we know, it is not offered in %(term)s."),
        Obstacle.NO_ATTEMPTS: _("You have used all attempts at it. Your advisor can tell you what is still possible."),
        Obstacle.PREREQUISITES: _("You first need: %(missing)s."),
        Obstacle.COREQUISITES: _("It must be taken together with %(together)s, which is not open to you."),
    }
    values = {
        "term": term,
        "missing": rule_text(verdict.missing, title),
        "together": rule_text(verdict.together, title),
    }
    return [Statement(obstacle.value, sentences[obstacle] % values) for obstacle in verdict.obstacles]


def beyond_limit(limit: float) -> str:
    text = _("With what is already registered, pinned or recommended, it would pass your limit of %(limit)s credits.")
    return text % {"limit": number(limit)}


def surplus() -> Statement:
    return Statement("surplus", _("It counts towards no requirement that you still have open."))


def refusal(kind: str, instead: str) -> Statement:
    text = {
        "swapped": _("You swapped it for %(course)s."),
        "postponed": _("You left it for a later semester."),
        "dismissed": _("You dismissed it."),
    }[kind]
    return Statement(kind, text % {"course": instead})


def staff_text(kind: str, replaces: str = "") -> str:
    return {
        "recommended": _("Your advisor recommends it."),
        "excluded": _("Your advisor has taken it out of your advice."),
        "prerequisites": _("Its prerequisites are waived for you."),
        "met": _("It counts as done for you, without credits."),
        "credited": _("It counts as done for you, with its credits."),
        "substitute": _("For you, it stands in for %(course)s."),
    }[kind] % {"course": replaces}


def grade_estimate(chance: float, grade: float, scale: GradeScale) -> GradeEstimate | None:
    words = ""
    if chance >= 0.8:
        words = _("A pass looks very likely.")
    elif chance >= 0.6:
        words = _("A pass looks likely.")
    elif chance >= 0.4:
        words = _("It could go either way, so plan time for it.")
    elif chance >= 0:
        words = _("It looks demanding, so plan extra time and support.")
    grades = "" if math.isnan(grade) else grade_range(grade, scale)
    return GradeEstimate(words, grades) if words or grades else None


def grade_range(grade: float, scale: GradeScale) -> str:
    """From the worse end to the better, rounded outwards so that the estimate cannot be read from it."""
    span, least, most = abs(scale.best - scale.worst), *sorted((scale.best, scale.worst))
    step = 5 if span > 30 else 1 if span > 6 else 0.5 if span > 2 else 0.1
    low = max(least, math.floor((grade - GRADE_MARGIN * span) / step) * step)
    high = min(most, math.ceil((grade + GRADE_MARGIN * span) / step) * step)
    ends = [low, high] if scale.best > scale.worst else [high, low]
    names = [number(end) for end in ends]
    # A few marks beside a numeric scale are not a scale of letters.
    if len(set(scale.letters.values())) > 3:
        names = [min(scale.letters, key=lambda letter: abs(scale.letters[letter] - end)) for end in ends]
    return _("%(low)s to %(high)s") % {"low": names[0], "high": names[1]}


def load_comparison(load: float, past: list[Semester], in_credits: bool) -> Statement | None:
    passed = [semester.passed for semester in past if not semester.open]
    if not passed or not load:
        return None
    usual, most = median(passed), max(passed)
    if not most or (not usual and load <= most):
        code, text = "fresh_start", _("A lighter load can make a fresh start easier.")
    elif abs(load - usual) <= SIMILAR_LOAD * usual:
        code, text = "usual", _("That is about what you usually pass in a semester (%(usual)s).")
    elif load > most:
        code, text = "above_best", _("That is more than you have passed in one semester so far (%(most)s).")
    elif load > usual:
        code, text = (
            "above_usual",
            _("That is more than you usually pass (%(usual)s), but you have managed %(most)s before."),
        )
    else:
        code, text = "below_usual", _("That is less than you usually pass in a semester (%(usual)s).")
    amount = credits if in_credits else number
    return Statement(code, text % {"usual": amount(usual), "most": amount(most)})


def peer_description(kind: int, size: int, semester: int) -> str:
    if kind == Peers.SAME_COURSES:
        text = _("%(count)d fellow students began semester %(semester)d with the same courses as you.")
    elif kind == Peers.SAME_PACE:
        text = _("%(count)d fellow students began semester %(semester)d about as far along as you.")
    else:
        text = _("%(count)d fellow students have been through semester %(semester)d.")
    return text % {"count": size, "semester": semester}


def notice(code: str) -> Statement:
    text = {
        "newcomer": _(
            "Welcome! You have no results yet, so this advice rests on how others began their studies. "
            "Start with these courses, and ask your advisor if anything is unclear."
        ),
        "truncated": _(
            "You began before our records do, so we may not know of courses that you passed. "
            "Dismiss those, and ask your advisor to add them to your record."
        ),
        "no_curriculum": _(
            "We do not have your programme's requirements, so we cannot tell what counts towards your degree. "
            "Check these courses against your programme's handbook, or ask your advisor."
        ),
        "all_done": _(
            "Your programme needs nothing beyond what you have passed, are taking or are registered for. "
            "Ask your advisor about graduating. Any other course is optional."
        ),
    }[code]
    return Statement(code, text)


def term_off(term: str) -> Statement:
    text = _("%(term)s is a term off in your plan. Choose to study in that term first.")
    return Statement("term_off", text % {"term": term})


def change_cause(code: str) -> Statement:
    text = {
        "records": _("Your records have changed since you last looked."),
        "advisor": _("Your advisor's choices for you have changed since you last looked."),
        "current_courses": _("There is newer information from the courses that you are taking now."),
        "seats": _("The seats that are left have changed since you last looked."),
        "catalogue": _("Your university has changed its courses or degree rules."),
        "models": _("Your records are the same, but the advice has been renewed from newer results of all students."),
        "settings": _("Your university has changed its courses or the settings of the advice."),
    }[code]
    return Statement(code, text)
