"""Random small catalogues with students, and the rules of eligibility written out plainly to check against."""

import pandas as pd
from hypothesis import strategies as st

from recommendations.engine.expressions import AllOf, AnyOf, Credits, Needs, named_courses, parse
from tests.support.university import make_tables

COURSES = list("ABCDEFGH")
TERMS = ["2023.1", "2023.2", "2024.1"]
TERM = "2024.2"
RESULTS = [("8", "passed"), ("6", "passed"), ("", "transfer"), ("2", "failed"), ("", "absent"), ("", "withdrawn")]


def _rules(names, extras=()):
    leaves = st.sampled_from([*names, *extras]) if names or extras else st.nothing()
    rules = st.recursive(
        leaves, lambda rule: st.builds("({} {} {})".format, rule, st.sampled_from(["AND", "OR"]), rule), max_leaves=4
    )
    return st.one_of(st.just(""), rules)


@st.composite
def universities(draw):
    courses = pd.DataFrame(
        {
            "course_id": course_id,
            "credits": float(draw(st.integers(1, 6))),
            "prerequisites": draw(_rules(COURSES[:place], ["OUT", "8 credits"])),
            "corequisites": draw(st.one_of(st.just(""), _rules([c for c in COURSES if c != course_id]))),
            "equivalents": draw(st.one_of(st.just(""), st.just(""), _rules(COURSES[place + 1 :], ["OLD"]))),
        }
        for place, course_id in enumerate(COURSES)
    )
    records = {("S0", TERMS[0], "A"): ("8", "passed"), ("S0", TERMS[-1], "B"): ("2", "failed")}
    for student in ("S1", "S2", "S3"):
        for term in TERMS:
            results = RESULTS + [("", "unknown")] + [("", "in_progress")] * 3 * (term == TERMS[-1])
            for course_id in draw(st.lists(st.sampled_from(COURSES), max_size=2)):
                records[student, term, course_id] = draw(st.sampled_from(results))
        for course_id in draw(st.lists(st.sampled_from(COURSES), max_size=1)):
            records[student, TERM, course_id] = ("", "registered")
    offered = draw(st.sets(st.sampled_from(COURSES), min_size=4))
    return make_tables(
        max_attempts=draw(st.sampled_from([None, 1, 2])),
        max_credits=draw(st.sampled_from([5, 9, 30])),
        courses=courses,
        records=pd.DataFrame(
            [(*key, *result) for key, result in records.items()],
            columns=["student_id", "term", "course_id", "grade", "status"],
        ),
        offerings=pd.DataFrame({"term": TERM, "course_id": sorted(offered)}),
        students=f"student_id,start_term\nS0,2023.1\nS1,2023.1\nS2,2023.1\nS3,2022.2\nS4,{TERM}",
    )


def holds(rule, true):
    if isinstance(rule, Needs | Credits):
        return true(rule)
    return rule is None or (all if isinstance(rule, AllOf) else any)(holds(part, true) for part in rule.parts)


class PlainRules:
    """One student of `universities`, with sets and loops alone."""

    def __init__(self, tables, student_id):
        self.courses = courses = tables.courses.set_index("course_id")
        self.rules = {
            kind: courses[kind].map(parse).to_dict() for kind in ("prerequisites", "corequisites", "equivalents")
        }
        own = tables.records[tables.records.student_id == student_id]
        past = own[own.term < TERM]
        self.truncated = student_id == "S3"
        self.registered = set(own.course_id[own.status == "registered"])
        taking = (past.status == "in_progress") | ((past.status == "unknown") & (past.term == TERMS[-1]))
        held = set(past.course_id[past.status.isin(["passed", "transfer"]) | taking])
        self.pairs = {
            pair
            for c in COURSES
            for other in self._alone(self.rules["equivalents"][c])
            for pair in ((c, other), (other, c))
        }
        size = {c: (courses.credits[c], c) for c in COURSES}
        self.credits = sum(
            size[c][0] for c in held if not any((c, o) in self.pairs and size[o] > size[c] for o in held)
        )
        self.if_passed = self.closure(held)
        recorded = set(past.course_id)
        self.unrecorded = {*COURSES, "OUT"} - recorded - self.equivalents_of(recorded) - self.registered
        self.elsewhere, admitted = set(), recorded
        while admitted := {n for c in admitted - {"OUT"} for n in self._lacking(self.rules["prerequisites"][c])} & (
            self.unrecorded - self.elsewhere
        ):
            self.elsewhere |= admitted
        latest = past.drop_duplicates("course_id", keep="last")
        self.possible = self.if_passed | self.elsewhere | self.equivalents_of(held) | {"OUT"}
        self.possible |= set(latest.course_id[latest.status == "unknown"]) | (
            self.unrecorded if self.truncated else set()
        )

        attempts = past.course_id[past.status.isin(["failed", "absent"])].value_counts()
        self.eligible = {
            c
            for c in tables.offerings.course_id
            if c not in self.if_passed | self.elsewhere | self.registered | self.equivalents_of(held | self.registered)
            and attempts.get(c, 0) < (tables.institution.max_attempts or 99)
            and holds(self.rules["prerequisites"][c], self._may_hold)
        }
        while stranded := {c for c in self.eligible if not self.accompanied(c, self.eligible)}:
            self.eligible -= stranded

    def accompanied(self, course_id, others):
        beside = self.possible | self.closure(self.registered) | self.closure(others)
        return holds(self.rules["corequisites"][course_id], lambda leaf: leaf.course_id in beside)

    def closure(self, courses):
        courses = set(courses)
        for c in reversed(COURSES):
            if (rule := self.rules["equivalents"][c]) and holds(rule, lambda leaf: leaf.course_id in courses):
                courses.add(c)
        return courses

    def equivalents_of(self, courses):
        return {b for a, b in self.pairs if a in courses}

    def _may_hold(self, leaf):
        return leaf.course_id in self.possible if isinstance(leaf, Needs) else self.truncated or self._if_passed(leaf)

    def _if_passed(self, leaf):
        return leaf.course_id in self.if_passed if isinstance(leaf, Needs) else self.credits >= leaf.amount

    def _lacking(self, rule):
        if holds(rule, self._if_passed):
            return []
        return (
            [n for part in rule.parts for n in self._lacking(part)]
            if hasattr(rule, "parts")
            else list(named_courses(rule))
        )

    def _alone(self, rule):
        if isinstance(rule, AnyOf):
            return [name for part in rule.parts for name in self._alone(part)]
        return [rule.course_id] if isinstance(rule, Needs) and rule.course_id in COURSES else []
