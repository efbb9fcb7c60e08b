"""What would make the advice worse, though it stops no import."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

import pandas as pd
import scipy

from recommendations.engine.errors import InputError
from recommendations.engine.expressions import named_courses, parse
from recommendations.engine.history import stale_in_progress
from recommendations.engine.institution import Institution
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import COURSE_RULES, Cell
from recommendations.engine.tables import COLUMNS, STUDENT_TABLES, Tables, conform, term_sizes_of
from recommendations.engine.term_typos import stray_terms
from recommendations.engine.terms import Calendar, current_term
from recommendations.engine.vocabulary import Status
from recommendations.records.files.degree_rules import rule_problems, rule_remarks
from recommendations.records.files.problems import Findings, Problem, quoted, some
from recommendations.records.importing import renumbering, sections
from recommendations.records.importing.comparing import Difference
from recommendations.records.importing.current import Current, named, programmes_in, terms_of
from recommendations.records.models import Record
from recommendations.records.moodle.identity import PREFIX

CATALOGUE = [name for name in COLUMNS if name not in STUDENT_TABLES]
_BASIS_OF_RULES = ("rules", "courses", "curriculum", "requirements", "degrees")
Frames = Mapping[str, pd.DataFrame]
# For each kind of rule, the courses that each course's rule names.
NamedCourses = Mapping[str, Mapping[str, set[str]]]


def remarks(
    differences: Mapping[str, Difference],
    removing: bool,
    institution: Institution,
    current: Current,
    findings: Findings,
) -> list[str]:
    """On the records as they will be after the import. After a partial one, only on the students whom it names.

    Terms that would have no order, and degree rules that could not be used, are added to `findings` as problems.
    """
    tables = {name: difference.after(removing) for name, difference in differences.items()}
    sizes = Counter(current.known.term_sizes) - Counter(term_sizes_of(differences["records"].stored))
    sizes += Counter(term_sizes_of(tables["records"]))
    # A few students' rows are no occasion to go through the catalogue again.
    with_catalogue = not current.is_partial or _changes_any(differences, removing, CATALOGUE)
    rules = _named_courses(tables["courses"]) if with_catalogue else {}
    found = [*(_on_catalogue(tables, rules) if with_catalogue else ()), *_on_people(tables, current)]
    try:
        calendar = Calendar(terms_of(tables["terms"]), sizes)
    except InputError as error:
        findings.add(Problem(str(error)))
    else:
        found += _on_terms(tables, calendar, sizes)
        found += _on_sections(tables, calendar, sizes)
        if with_catalogue:
            found += _on_renumbering(tables, rules, calendar, current)
        if len(tables["rules"]) and not findings.problems and _changes_any(differences, removing, _BASIS_OF_RULES):
            found += _on_degree_rules(tables, institution, findings)
    return found + list(_on_grades(tables["records"], institution.scale))


def _listing(what: str, items: list[str], shown: int = 5) -> list[str]:
    return [f"{what} ({len(items):,}): {some(items, shown)}."] if items else []


def _on_catalogue(tables: Frames, rules: NamedCourses) -> Iterator[str]:
    yield from map(_loop, loops(rules["prerequisites"], rules["corequisites"]))
    unknown = _unknown(rules, set(tables["courses"].course_id))
    yield from _listing("Unknown courses that rules name, which are not in the catalogue", unknown, 25)
    yield from _listing("Requirements whose group has no course in the curriculum", _empty_groups(tables))


def _changes_any(differences: Mapping[str, Difference], removing: bool, names: Collection[str]) -> bool:
    own = [differences[name] for name in names]
    return any(len(rows) for one in own for rows in (one.added, one.changed, one.removed(removing)))


def _on_degree_rules(tables: Frames, institution: Institution, findings: Findings) -> list[str]:
    catalogue = Tables.build(institution, {name: tables[name] for name in CATALOGUE})
    findings.problems += rule_problems(catalogue)
    return [] if findings.problems else rule_remarks(catalogue)


def _on_people(tables: Frames, current: Current) -> Iterator[str]:
    students = tables["students"].astype(object).fillna("")
    unlinked = students[(students.moodle_user_id == "") & (students.username == "")]
    yield from _listing("Students without a Moodle link (no moodle_user_id or username)", _ids(unlinked))
    yield from _listing("Students who share a moodle_user_id or username, which then links nobody", _sharing(students))
    advised = named(Cell.PROGRAMME, {"appointments": tables["appointments"]})
    studied = named(Cell.PROGRAMME, {name: tables[name] for name in ("students", "programmes")})
    if current.is_partial and advised - studied:
        studied |= programmes_in("students", "programmes")
    yield from _listing("Programmes of advisors that no student is in", sorted(advised - studied))


def _on_terms(tables: Frames, calendar: Calendar, sizes: Mapping[str, int]) -> Iterator[str]:
    students, records = tables["students"], tables["records"]
    first = min((calendar.position[term] for term in sizes), default=0)
    truncated = _ids(students[students.start_term.isin(calendar.names[:first])])
    yield from _listing("Students with a truncated history, who started before the first term with records", truncated)
    yield from _listing("Students whose programme or studies end before they start", _backwards(tables, calendar))
    strays = [
        f"{quoted(term)} (perhaps {quoted(meant)})" if meant else quoted(term)
        for term, meant in stray_terms(calendar, sizes).items()
    ]
    yield from _listing("Terms with a few records that lie far from all others, and are likely typos", strays)
    if (now := current_term(calendar, sizes)) is None:
        return
    earlier = calendar.names[: calendar.position[now]]
    waiting = records.student_id[(records.status == Status.IN_PROGRESS) & records.term.isin(earlier)]
    theirs = records[records.student_id.isin(waiting)]
    stale = theirs[stale_in_progress(theirs, tables["courses"], calendar, now)]
    labels = (stale.student_id + " / " + stale.term + " / " + stale.course_id).tolist()
    yield from _listing("Records that are still in_progress long after their term, and count as unknown", labels)
    try:
        calendar.next_regular(now)
    except InputError as error:
        yield str(error)


def _on_sections(tables: Frames, calendar: Calendar, sizes: Mapping[str, int]) -> Iterator[str]:
    """Only on the terms that have not begun."""
    now = current_term(calendar, sizes)
    coming = tables["sections"][
        tables["sections"].term.isin(calendar.names[calendar.position[now] + 1 if now else 0 :])
    ]
    if coming.empty:
        return
    coming = conform("sections", coming)
    what = (
        "Registrations whose sections the timetable lacks, or cannot tell apart. "
        "Where lectures and labs are numbered alike, write “lecture 2 lab 1”"
    )
    yield from _listing(what, sections.unclear_registrations(coming, tables["records"]))
    what = "Courses that have sections, but are not in the term's offerings and so are not advised"
    yield from _listing(what, sections.not_offered(coming, tables["offerings"], tables["courses"]))
    what = "Sections that are listed both with and without a kind, so that a student needs both"
    yield from _listing(what, sections.with_and_without_kind(coming))


def _on_renumbering(tables: Frames, rules: NamedCourses, calendar: Calendar, current: Current) -> Iterator[str]:
    related: dict[str, set[str]] = defaultdict(set)
    for own in rules.values():
        for course_id, others in own.items():
            related[course_id] |= others
    groups = renumbering.namesakes(tables["courses"], related)
    course_ids = [course_id for ids in groups.values() for course_id in ids]
    taught = defaultdict(set)
    for term, course_id in _terms_taught(course_ids, tables, calendar, current):
        taught[course_id].add(calendar.position[term])
    what = "Courses that seem to have a new id. If so, add the old id to the equivalents of the new course"
    yield from _listing(what, list(renumbering.suggestions(groups, related, taught)), 100)


def _terms_taught(course_ids: Collection[str], tables: Frames, calendar: Calendar, current: Current) -> set[tuple]:
    taught = set()
    for rows in (tables["records"], tables["offerings"]) if course_ids else ():
        own = rows.loc[rows.course_id.isin(course_ids) & (rows.term != ""), ["term", "course_id"]]
        taught |= set(own.drop_duplicates().itertuples(index=False))
    if current.is_partial:
        stored = Record.objects.filter(term__in=calendar.names, course__in=course_ids)
        taught |= set(stored.values_list("term_id", "course_id").distinct())
    return taught


def of_course(course_id: str, courses: pd.DataFrame) -> list[str]:
    """What `remarks` would say of one course's rules."""
    rules = _named_courses(courses)
    unknown = set().union(*(own.get(course_id, ()) for own in rules.values())) - set(courses.course_id)
    found = [_loop(loop) for loop in loops(rules["prerequisites"], rules["corequisites"]) if course_id in loop]
    if unknown:
        found.append(f"The rules name courses that are not in the catalogue: {some(sorted(unknown))}.")
    return found


def _named_courses(courses: pd.DataFrame) -> NamedCourses:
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
    """One chain round each group of courses that wait for each other. Corequisites alone make no loop."""
    needs = {c: prerequisites.get(c, set()) | corequisites.get(c, set()) for c in {*prerequisites, *corequisites}}
    number = {course: place for place, course in enumerate(sorted(needs))}
    edges = [(number[course], number[other]) for course in needs for other in needs[course] if other in number]
    if not edges:
        return
    graph = scipy.sparse.coo_array(
        ([1.0] * len(edges), tuple(zip(*edges, strict=True))), shape=(len(number),) * 2
    ).tocsr()
    group, names, seen = scipy.sparse.csgraph.connected_components(graph, connection="strong")[1], list(number), set()
    for course in sorted(prerequisites):
        for other in sorted(prerequisites[course] & number.keys()):
            start, end = number[other], number[course]
            if group[start] == group[end] and group[end] not in seen:
                seen.add(group[end])
                before, way = scipy.sparse.csgraph.breadth_first_order(graph, start)[1], [end]
                while way[-1] != start:
                    way.append(before[way[-1]])
                yield [course, *(names[place] for place in reversed(way))]


def _unknown(rules: NamedCourses, catalogue: set[str]) -> list[str]:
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


def _backwards(tables: Frames, calendar: Calendar) -> list[str]:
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


def _empty_groups(tables: Frames) -> list[str]:
    required, listed = (
        set(zip(tables[n].programme, tables[n].group, strict=True)) for n in ("requirements", "curriculum")
    )
    return [f"{group} in {programme}" for programme, group in sorted(required - listed)]


def _on_grades(records: pd.DataFrame, scale: GradeScale) -> Iterator[str]:
    disagreeing = 0
    for (grade, status), count in records.value_counts(["grade", "status"]).items():
        points = scale.points(grade)
        if scale.holds(points) and status == (Status.FAILED if scale.passes(points) else Status.PASSED):
            disagreeing += count
    if disagreeing:
        yield f"Records whose status disagrees with their grade and the pass mark ({disagreeing:,}): the status counts."


def _ids(students: pd.DataFrame) -> list[str]:
    return sorted(students.student_id.tolist())
