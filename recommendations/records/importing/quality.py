"""What would make the advice worse, though it stops no import."""

from collections.abc import Iterator, Mapping

import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from recommendations.engine.expressions import named_courses, parse
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import COURSE_RULES, Cell
from recommendations.engine.terms import Calendar
from recommendations.engine.vocabulary import Status
from recommendations.records.files.problems import some
from recommendations.records.importing.current import named
from recommendations.records.moodle.identity import PREFIX


def remarks(tables: Mapping[str, pd.DataFrame], scale: GradeScale, calendar: Calendar | None) -> list[str]:
    """`tables` are all the records, as they will be after the import."""
    students, courses = tables["students"].astype(object).fillna(""), tables["courses"]
    rules = _rules(courses)
    found = {
        "Unknown courses that rules name, which are not in the catalogue": _unknown(rules, set(courses.course_id)),
        "Students without a Moodle link (no moodle_user_id or username)": _ids(
            students[(students.moodle_user_id == "") & (students.username == "")]
        ),
        "Students who share a moodle_user_id or username, which then links nobody": _sharing(students),
        "Students with a truncated history, who started before the first term with records": (
            _truncated(students, tables["records"], calendar) if calendar else []
        ),
        "Students whose programme or studies end before they start": _backwards(tables, calendar) if calendar else [],
        "Requirements whose group has no course in the curriculum": _empty_groups(tables),
        "Programmes of advisors that no student is in": sorted(
            named(Cell.PROGRAMME, {"appointments": tables["appointments"]})
            - named(Cell.PROGRAMME, {name: tables[name] for name in ("students", "programmes")})
        ),
    }
    return [
        *map(_loop, loops(rules["prerequisites"], rules["corequisites"])),
        *(
            f"{what} ({len(items):,}): {some(items, 25 if 'rules' in what else 5)}."
            for what, items in found.items()
            if items
        ),
        *_grades(tables["records"], scale),
    ]


def of_course(course_id: str, courses: pd.DataFrame) -> list[str]:
    """What `remarks` would say of one course's rules."""
    rules = _rules(courses)
    unknown = set().union(*(own.get(course_id, ()) for own in rules.values())) - set(courses.course_id)
    found = [_loop(loop) for loop in loops(rules["prerequisites"], rules["corequisites"]) if course_id in loop]
    return found + [f"The rules name courses that are not in the catalogue: {some(sorted(unknown))}."] * bool(unknown)


def _rules(courses: pd.DataFrame) -> dict[str, dict[str, set[str]]]:
    """For each kind of rule, the courses that each course's rule names."""
    return {
        column: {
            course: set(named_courses(parse(text)))
            for course, text in zip(courses.course_id, courses[column].astype("str").fillna(""), strict=True)
            if text
        }
        for column in COURSE_RULES
    }


def _loop(way: list[str]) -> str:
    return f"Prerequisite loop: {' needs '.join(way)}."


def loops(prerequisites: Mapping[str, set[str]], corequisites: Mapping[str, set[str]]) -> Iterator[list[str]]:
    """One way round each knot of courses that wait for each other. Corequisites alone make none."""
    needs = {
        course: prerequisites.get(course, set()) | corequisites.get(course, set())
        for course in {*prerequisites, *corequisites}
    }
    number = {course: place for place, course in enumerate(sorted(needs))}
    edges = [(number[course], number[other]) for course in needs for other in needs[course] if other in number]
    if not edges:
        return
    graph = coo_array(([1.0] * len(edges), tuple(zip(*edges, strict=True))), shape=(len(number),) * 2).tocsr()
    knot, names, seen = connected_components(graph, connection="strong")[1], list(number), set()
    for course in sorted(prerequisites):
        for other in sorted(prerequisites[course] & number.keys()):
            start, end = number[other], number[course]
            if knot[start] == knot[end] and knot[end] not in seen:
                seen.add(knot[end])
                before, way = breadth_first_order(graph, start)[1], [end]
                while way[-1] != start:
                    way.append(before[way[-1]])
                yield [course, *(names[place] for place in reversed(way))]


def _unknown(rules: Mapping[str, Mapping[str, set[str]]], catalogue: set[str]) -> list[str]:
    """Those in prerequisites come first: equivalents often name retired codes, and rightly so."""
    found: dict[str, str] = {}
    for column, own in rules.items():
        for course in sorted(own):
            for other in sorted(own[course] - catalogue):
                found.setdefault(other, f"{other} (in the {column} of {course})")
    return list(found.values())


def _sharing(students: pd.DataFrame) -> list[str]:
    # One whom a sync added is joined to the registrar's student with the same link.
    students = students[~students.student_id.astype("str").str.startswith(PREFIX)]
    links = (students.moodle_user_id.astype("str"), students.username.astype("str").str.lower())
    by_id, by_name = (link.duplicated(keep=False) & (link != "") for link in links)
    return _ids(students[by_id | by_name])


def _truncated(students: pd.DataFrame, records: pd.DataFrame, calendar: Calendar) -> list[str]:
    first = min((calendar.position[term] for term in set(records.term.unique()) & set(calendar.names)), default=0)
    return _ids(students[students.start_term.isin(calendar.names[:first])])


def _backwards(tables: Mapping[str, pd.DataFrame], calendar: Calendar) -> list[str]:
    spans = (("students", "start_term", "outcome_term"), ("programmes", "from_term", "until_term"))
    return sorted(
        {
            student
            for name, start, end in spans
            for student in tables[name].student_id[
                tables[name][end].map(calendar.position).astype(float)
                < tables[name][start].map(calendar.position).astype(float)
            ]
        }
    )


def _empty_groups(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    required, listed = (
        set(zip(tables[n].programme, tables[n].group, strict=True)) for n in ("requirements", "curriculum")
    )
    return [f"{group} in {programme}" for programme, group in sorted(required - listed)]


def _grades(records: pd.DataFrame, scale: GradeScale) -> Iterator[str]:
    disagreeing = 0
    for (grade, status), count in records.value_counts(["grade", "status"]).items():
        points = scale.points(grade)
        if scale.holds(points) and status == (Status.FAILED if scale.passes(points) else Status.PASSED):
            disagreeing += count
    if disagreeing:
        yield f"Records whose status disagrees with their grade and the pass mark ({disagreeing:,}): the status counts."


def _ids(students: pd.DataFrame) -> list[str]:
    return sorted(students.student_id.tolist())
