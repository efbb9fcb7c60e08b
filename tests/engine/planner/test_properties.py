"""Random small degrees: every plan passes the checker, and none that the checker accepts is shorter."""

from itertools import product
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.engine.planner.checker import check
from recommendations.engine.planner.context import Draft
from recommendations.engine.planner.solver import after_each, repair, solve
from tests.support.plans import FALL25, FALL26, SPRING26, context_of, rows
from tests.support.university import make_tables

TERMS = [FALL25, SPRING26, FALL26]
SECONDS = 30


def rules(names, share):
    leaves = st.sampled_from(names)
    joined = st.recursive(
        leaves, lambda part: st.builds("({} {} {})".format, part, st.sampled_from(["AND", "OR"]), part), max_leaves=3
    )
    return st.integers(1, 10).flatmap(lambda roll: joined if roll > 10 - share else st.just(""))


@st.composite
def degrees(draw, size, untidy):
    """An `untidy` one has equivalents, waivers, rules that name unknown courses and truncated histories."""
    names = list("ABCDEFGH"[:size])
    courses, offerings, curriculum, records = [], ["Spring 2025,Z", "Fall 2025,Z"], [], []
    there = {"one": 0, "two": 0}
    for number, name in enumerate(names):
        others = [other for other in names if other != name]
        before = draw(rules([*names[:number], *names[:number], "3 credits", *["X"] * untidy], 5))
        rest = f"{draw(rules(others, 2))},{draw(rules(others, 2)) if untidy else ''}"
        credits = draw(st.integers(1, 3))
        courses.append(f"{name},{credits},{before},{rest}")
        seasons = draw(st.sampled_from([["Spring 2025", FALL25]] * 3 + [["Spring 2025"], [FALL25]]))
        offerings += [f"{term},{name}" for term in seasons]
        groups = draw(st.sampled_from([["core"], ["core"], ["one"], ["two"], ["one", "two"], ["core", "one"], []]))
        curriculum += [f"P,{group},{name}" for group in groups]
        if groups and "core" not in groups:
            there[groups[-1]] += credits
        if status := draw(st.sampled_from([""] * 8 + ["passed", "failed", "in_progress", "registered"])):
            records.append(f"s,{FALL25 if status == 'registered' else 'Spring 2025'},{name},,{status}")
    kinds, course = st.sampled_from(["met", "credited", "prerequisites", "substitute"]), st.sampled_from(names)
    waivers = draw(st.lists(st.builds("s,{},{},{}".format, course, kinds, course), max_size=2 * untidy, unique=True))
    start = draw(st.sampled_from(["Spring 2025", "Fall 2023"][: 1 + untidy]))
    tables = make_tables(
        max_attempts=draw(st.sampled_from([None, None, 1])),
        courses=rows("course_id,credits,prerequisites,corequisites,equivalents", "Z,0,,,", *courses),
        offerings=rows("term,course_id", *offerings),
        curriculum=rows("programme,group,course_id", *curriculum),
        requirements=rows(
            "programme,group,credits",
            "P,core,all",
            *(f"P,{g},{draw(st.integers(most // 2, most))}" for g, most in there.items()),
        ),
        students=rows("student_id,programme,start_term", f"s,P,{start}", "other,,Fall 2024"),
        records=rows("student_id,term,course_id,grade,status", "other,Spring 2025,Z,,passed", *records),
        terms="term\nFall 2024",
        waivers=rows("student_id,course_id,kind,replaces", *waivers),
    )
    context = context_of("s", tables)
    free = [name for name in names if not context.barred(name)]
    pins = (
        draw(st.dictionaries(st.sampled_from(free), st.sampled_from(TERMS), max_size=1))
        if free and draw(st.booleans())
        else {}
    )
    off = draw(st.sampled_from([(), (), (), (SPRING26,)]))
    return context, Draft(draw(st.integers(3, 6)), pins, frozenset(pins), frozenset(off)), free


@settings(max_examples=80)
@given(degrees(7, untidy=True))
def test_every_plan_passes_the_checker(case):
    context, draft, _ = case
    for polish in (False, True):
        solution = solve(context, draft, polish=polish, seconds=SECONDS)
        assert bool(solution.draft) != bool(solution.blockers)
        if solution.draft:
            checked = check(context, solution.draft)
            assert checked.graduates, (solution, checked.problems, checked.audit.requirements)
            assert len(checked.loads) == solution.terms
            assert draft.courses.items() <= solution.draft.courses.items()
    if repaired := repair(context, draft, seconds=SECONDS).draft:
        assert check(context, repaired).graduates


@settings(max_examples=25)
@given(degrees(7, untidy=True))
def test_what_if_shortcuts_change_no_answer(case):
    context, draft, _ = case
    eligible = context.ids(context.eligible)
    room = draft.limit - context.carried[0]
    sets = [eligible[:size] for size in range(3) if sum(map(context.credits_of, eligible[:size])) <= room]
    with patch.multiple("recommendations.engine.planner.task", MANY=0, SAMPLE=2):
        quick = after_each(context, draft, sets, SECONDS)
    for chosen, solution in zip(sets, quick, strict=True):
        (alone,) = after_each(context, draft, [chosen], SECONDS)
        if alone.draft:
            assert check(context, solution.draft).graduates
            assert solution.terms <= alone.terms


@settings(max_examples=40)
@given(degrees(4, untidy=False))
def test_small_cases_match_brute_force(case):
    context, draft, free = case
    lengths = []
    for terms in product(*([draft.courses[name]] if name in draft.pins else [None, *TERMS] for name in free)):
        courses = {name: term for name, term in zip(free, terms, strict=True) if term}
        checked = check(context, Draft(draft.limit, courses, off=draft.off))
        if checked.graduates:
            lengths.append(len(checked.loads))
    solution = solve(context, draft, seconds=SECONDS)
    assert (solution.terms if solution.draft and solution.terms <= len(TERMS) else None) == min(lengths, default=None)
