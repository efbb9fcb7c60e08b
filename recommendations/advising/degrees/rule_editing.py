"""Reading, checking and replacing one version of a programme's degree rules. The admin and the API both come here."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import pandas as pd
from django.db.models import Q

from recommendations.advising.casework.inputs import Conflict
from recommendations.advising.degrees.outline import wording_for
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.degrees.changes import Alterations, altered_audits
from recommendations.engine.degrees.checking import RuleError, impossible_rules, rule_errors
from recommendations.engine.degrees.lookup import spelling
from recommendations.engine.degrees.wording import Line
from recommendations.engine.errors import InputError
from recommendations.engine.tables import Tables, conform
from recommendations.records import changes, stored
from recommendations.records.files import cells
from recommendations.records.files.spelling import Spelling
from recommendations.records.models import Degree, ProgrammeEnrolment, Rule, Student, Term
from recommendations.runs import histories

# A registrar waits for the comparison of audits, so a larger programme is sampled.
STUDENTS_COMPARED = 3_000
MOST_RULES = 300


class RuleRow(NamedTuple):
    requirement: str
    rule: str
    note: str = ""


class RuleSet(NamedTuple):
    """The rules of a programme for those who enter it in `from_term` or later. Blank is from the beginning."""

    programme: str
    from_term: str
    rows: tuple[RuleRow, ...]

    @property
    def version(self) -> str:
        """The same for the same content, and blank where there are no rules."""
        return hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:16] if self.rows else ""


class ReadBack(NamedTuple):
    """A version's requirements in plain words. `lines` include those of the table `requirements`."""

    programme: str
    title: str
    from_term: str
    lines: list[Line]


@dataclass(frozen=True)
class Review:
    """What saving a rule set would do. `impossible` are sentences about rules that nobody could meet."""

    lines: list[Line]
    impossible: list[str]
    alterations: Alterations


def stored_rule_set(programme: str, from_term: str) -> RuleSet:
    rules = Rule.objects.filter(programme=programme, from_term=from_term).order_by("position", "requirement")
    return RuleSet(programme, from_term, tuple(RuleRow(*row) for row in rules.values_list(*RuleRow._fields)))


def read_rule_set(programme: str, from_term: str, rows: Sequence[RuleRow]) -> RuleSet:
    """What was typed, read as a file's cells are. The programme gets the spelling that the records have."""
    if not (programme := cells.label(cells.clean(programme))):
        raise InputError("Name the programme.")
    if from_term and not Term.objects.filter(pk=from_term).exists():
        raise InputError(f"There is no term “{from_term}”.")
    if len(rows) > MOST_RULES:
        raise InputError(f"A programme can have at most {MOST_RULES} rules.")
    read = tuple(map(_read_row, rows))
    names = Counter(spelling(row.requirement) for row in read)
    if twice := [row.requirement for row in read if names[spelling(row.requirement)] > 1]:
        raise InputError(f"Two requirements are called “{twice[0]}”.")
    return RuleSet(Spelling(_programmes()).of(programme), from_term, read)


def read_backs(catalogue: Catalogue) -> list[ReadBack]:
    words = wording_for(catalogue)
    versions = {(one.programme, one.rules_from): one for one in catalogue.curricula.versions if one.has_rules}
    return [ReadBack(one.programme, one.title, one.rules_from, words.read_back(one)) for one in versions.values()]


def stored_problems() -> list[str]:
    """Sentences about the stored rules that cannot be used or met, as after a course was removed."""
    return list(_problems_in(stored.catalogue_tables()))


# Checking solves a program for each programme, and the answer holds until the catalogue changes.
@lru_cache(maxsize=1)
def _problems_in(tables: Tables) -> tuple[str, ...]:
    return tuple(map(_sentence, rule_errors(tables) or impossible_rules(tables)))


def review(rule_set: RuleSet) -> Review:
    """Nothing is saved. An `InputError`, with a line for each fault, if the rules cannot be used."""
    after = _checked_catalogue(rule_set)
    own = (one for one in read_backs(Catalogue(after)) if (one.programme, one.from_term) == rule_set[:2])
    impossible = [_sentence(error) for error in impossible_rules(after, rule_set.programme)]
    return Review(next((one.lines for one in own), []), impossible, _alterations(rule_set))


def save(rule_set: RuleSet, replaces: str) -> None:
    """`replaces` is the `version` of the stored rules that the caller has seen."""
    programme, from_term = rule_set[:2]
    with changes.exclusive():
        if stored_rule_set(programme, from_term).version != replaces:
            raise Conflict("The stored rules have changed since you read them. Nothing was saved.")
        _checked_catalogue(rule_set)
        own = Rule.objects.filter(programme=programme, from_term=from_term)
        own.exclude(requirement__in=[row.requirement for row in rule_set.rows]).delete()
        for row in _table_rows(rule_set):
            own.update_or_create(row, requirement=row["requirement"])
        changes.announce("edit", (), catalogue=True)


def _read_row(row: RuleRow) -> RuleRow:
    try:
        read = RuleRow(cells.line(cells.clean(row.requirement)), *(cells.text(cells.clean(text)) for text in row[1:]))
    except InputError as error:
        raise InputError(f"“{row.requirement[:50]}”: {error}.") from error
    if not read.requirement or not read.rule:
        raise InputError("Each requirement needs both a name and a rule.")
    return read


def _programmes() -> set[str]:
    tables = (Student, ProgrammeEnrolment, Degree, Rule)
    return {name for table in tables for name in table.objects.values_list("programme", flat=True).distinct()}


def _table_rows(rule_set: RuleSet) -> list[dict[str, object]]:
    key = {"programme": rule_set.programme, "from_term": rule_set.from_term}
    return [{**key, **row._asdict(), "position": number} for number, row in enumerate(rule_set.rows, 1)]


def _with_rules(tables: Tables, rule_set: RuleSet) -> Tables:
    rules = tables.rules
    others = rules[(rules.programme != rule_set.programme) | (rules.from_term != rule_set.from_term)]
    rows = [*others.to_dict("records"), *_table_rows(rule_set)]
    return replace(tables, rules=conform("rules", pd.DataFrame(rows)))


def _checked_catalogue(rule_set: RuleSet) -> Tables:
    """The catalogue with these rules. A fault that another programme has already does not stand in the way."""
    before = stored.catalogue_tables()
    after = _with_rules(before, rule_set)
    found = rule_errors(after)
    elsewhere = {error for error in rule_errors(before) if error[:2] != rule_set[:2]} if found else set()
    if errors := [error for error in found if error not in elsewhere]:
        raise InputError("\n".join(map(_sentence, errors)))
    return after


def _alterations(rule_set: RuleSet) -> Alterations:
    enrolled = ProgrammeEnrolment.objects.filter(programme=rule_set.programme).values("student")
    students = Student.objects.filter(Q(programme=rule_set.programme) | Q(pk__in=enrolled))
    ids = list(students.exclude(summary__current=False).order_by("pk").values_list("pk", flat=True))
    if not ids:
        return Alterations(0, 0, [])
    # An even spread over the ids, so that every cohort is among those compared.
    sample = ids[:: ceil(len(ids) / STUDENTS_COMPARED)]
    before, today = stored.student_tables(sample), histories.history_of(sample[0])
    after = _with_rules(before, rule_set)
    found = altered_audits(before, after, rule_set.programme, len(sample), today.term, today.catalogue.coverage)
    return found if sample == ids else found._replace(total=len(ids))


def _sentence(error: RuleError) -> str:
    version = f"{error.programme} from {error.from_term}" if error.from_term else error.programme
    return f"{version}, “{error.requirement}”: {error.message.rstrip('.')}."
