"""The synthetic university's degree rules: degrees with their specialisations, and a minor for each department."""

from collections.abc import Iterator

import pandas as pd

from recommendations.demo.synthetic.catalogue import CALCULUS, CORE, GROUPS, Course, Programme, SyntheticCatalogue
from recommendations.demo.synthetic.simulation import PASS_MARK
from recommendations.engine.averages import AverageRule
from recommendations.engine.vocabulary import ProgrammeKind

AVERAGE = AverageRule(attempts="latest", probation_below=PASS_MARK - 10)
# One student in this many takes the minor of the department whose electives their programme lists.
MINOR_SHARE = 12


def degree_rules(catalogue: SyntheticCatalogue, frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables that take the place of those in `frames`. The rules name the groups of `curriculum` as lists."""
    rules, degrees, minors = [], [], {}
    for programme in catalogue.programmes:
        degrees.append((programme.name, f"B.Sc. {programme.name}", ProgrammeKind.DEGREE, ""))
        rules += [(programme.name, *row) for row in _degree(programme)]
        if programme.name == programme.department:
            minor = f"Minor in {programme.name}"
            degrees.append((minor, minor, ProgrammeKind.MINOR, _others(catalogue, programme)))
            rules += [(minor, *row) for row in _minor(programme)]
            for name, rule in _specialisations(programme):
                degrees.append((name, name, ProgrammeKind.SPECIALISATION, programme.name))
                rules.append((name, "Depth", rule))
        if guests := _guests(programme):
            minors[programme.name] = f"Minor in {guests[0].department}"
    return {
        "requirements": frames["requirements"].iloc[:0],
        "rules": pd.DataFrame(rules, columns=["programme", "requirement", "rule"])
        .rename_axis("position")
        .reset_index(),
        "degrees": pd.DataFrame(degrees, columns=["programme", "title", "kind", "open_to"]).astype("str"),
        "programmes": pd.concat([frames["programmes"], _with_minors(frames, minors)], ignore_index=True),
    }


def _degree(programme: Programme) -> Iterator[tuple[str, str]]:
    core = programme.groups["core"]
    thesis, first = core[-1], [CALCULUS, *_introductions(programme)]
    total = sum(course.credits for course in core) + GROUPS["electives"] + GROUPS["general studies"]
    yield "Total", f"{total:g} credits in all; at least {total / 2:g} credits not by transfer"
    yield "Average", f"average of at least {PASS_MARK}"
    yield "Orientation", f"1 of {', '.join(first)}; by semester 4; may share with any requirement"
    yield "Compulsory courses", f"all of {', '.join(course.course_id for course in core[:-1])}"
    yield "Thesis", thesis.course_id
    outside = f'; at most 24 credits not department "{programme.department}"' if _guests(programme) else ""
    yield "Subject electives", f"{GROUPS['electives']:g} credits from [electives]{outside}"
    yield "General education", f"{GROUPS['general studies']:g} credits from [general studies]"


def _minor(programme: Programme) -> Iterator[tuple[str, str]]:
    yield "Introduction", " or ".join(_introductions(programme))
    yield (
        "Further courses",
        f'16 credits from department "{programme.department}" numbered 200 or above; '
        "may share at most 12 credits with other programmes",
    )


def _specialisations(programme: Programme) -> Iterator[tuple[str, str]]:
    own = [course for course in programme.groups["electives"] if course.department == programme.department]
    for theme in sorted({course.theme for course in own}):
        courses = [course for course in own if course.theme == theme]
        if sum(course.credits for course in courses) >= 24:
            yield f"{programme.name}: {courses[0].title}", f"16 credits from {', '.join(c.course_id for c in courses)}"


def _introductions(programme: Programme) -> list[str]:
    return [course.course_id for course in programme.groups["core"][-len(CORE) :][:2]]


def _guests(programme: Programme) -> list[Course]:
    return [course for course in programme.groups["electives"] if course.department != programme.department]


def _others(catalogue: SyntheticCatalogue, programme: Programme) -> str:
    """The programmes that may add this one's minor. Names with a comma cannot be listed."""
    others = (one.name for one in catalogue.programmes if one.department != programme.department)
    return ", ".join(name for name in others if "," not in name)


def _with_minors(frames: dict[str, pd.DataFrame], minors: dict[str, str]) -> pd.DataFrame:
    """The enrolments, in their degree and in a minor, of some students who have never changed programme."""
    students = frames["students"].iloc[MINOR_SHARE - 1 :: MINOR_SHARE]
    students = students[(students.outcome == "") & students.programme.isin(minors)]
    students = students[~students.student_id.isin(frames["programmes"].student_id)]
    own = students[["student_id", "programme"]].assign(from_term=students.start_term, until_term="")
    return pd.concat([own, own.assign(programme=own.programme.map(minors))])
