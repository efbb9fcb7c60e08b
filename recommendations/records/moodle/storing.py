"""Writes what was read of one offering. The caller holds the records' lock."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta

from django.utils import timezone

from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record, RunningTotal
from recommendations.records.moodle.accounts import AccountLinks, admit
from recommendations.records.moodle.activity import store_activity
from recommendations.records.moodle.fetching import Fetched, Participant
from recommendations.records.moodle.grading import UNKNOWN, Result
from recommendations.records.moodle.models import Activity, DoubtfulResult, LastRead, MoodleCourse
from recommendations.records.moodle.offerings import PENDING, RECHECK_AFTER, MoodleOffering
from recommendations.records.moodle.results import IN_PROGRESS, ResultRules
from recommendations.records.moodle.settling import store_doubts
from recommendations.records.moodle.snapshots import store_snapshots
from recommendations.records.moodle.teaching import store_teaching

MOODLE = Record.Source.MOODLE
DECIDED = (Status.PASSED, Status.FAILED)
Enrolments = Mapping[str, Sequence[Participant]]
# A record's result, and its source.
Stored = tuple[Result, str]


class Writer:
    def __init__(self, rules: ResultRules, links: AccountLinks, settings: object) -> None:
        self.rules, self.links, self.settings = rules, links, settings
        # The students whose records have changed, those with a new running total, and the users who match no student.
        self.changed: set[str] = set()
        self.new_totals: set[str] = set()
        self.unlinked: set[int] = set()

    def write(self, offering: MoodleOffering, fetched: Fetched) -> bool:
        """Returns whether a record or a running total has changed."""
        users = {participant.user.id: participant.user for participant in fetched.participants}
        students, merged = admit(users, fetched.students)
        enrolments = defaultdict(list)
        for participant in fetched.participants:
            if participant.user.id in students:
                enrolments[students[participant.user.id]].append(participant)
        changed, statuses = self._write_records(offering, enrolments, fetched.notes)
        changed |= merged
        taking = {student: own for student, own in enrolments.items() if statuses.get(student) == Status.IN_PROGRESS}
        activity = store_activity(offering, {} if offering.finished else taking, self.rules.grading)
        store_teaching(offering, activity, taking)
        recorded = {student: own for student, own in enrolments.items() if student in statuses}
        new_totals = store_snapshots(offering, recorded, activity, self.rules.grading)
        for course in offering.parts:
            if (id_number := fetched.id_numbers.get(course.pk, course.id_number)) != course.id_number:
                MoodleCourse.objects.filter(pk=course.pk).update(id_number=id_number)
        self._write_last_read(offering, fetched, statuses.values())
        self.unlinked |= users.keys() - fetched.students.keys()
        self.changed |= changed
        self.new_totals |= new_totals
        return bool(changed or new_totals)

    def retire(self, offerings: Sequence[MoodleOffering], closed: Collection[str], grace: timedelta) -> bool:
        """Remove or close the records of offerings that no Moodle course maps to any more. Returns whether any changed."""
        current = {(offering.course_id, offering.term) for offering in offerings}
        reads = list(LastRead.objects.only("course", "term", "sources", "ends_at", "final"))
        starts_now = {pk: at for r in reads if (r.course_id, r.term_id) in current for pk, at in r.sources.items()}
        ignored = set(map(str, MoodleCourse.objects.filter(ignored=True).values_list("pk", flat=True)))
        changed: set[str] = set()
        for read in reads:
            if (read.course_id, read.term_id) in current:
                continue
            key = {"course_id": read.course_id, "term_id": read.term_id}
            records = Record.objects.filter(**key, source=MOODLE)
            # A course that has ended and has a new start date is being reused, and its old results stand.
            elsewhere = read.sources.keys() & starts_now.keys()
            moved = {pk for pk in elsewhere if starts_now[pk] == read.sources[pk] or not read.has_ended}
            over = read.term_id in closed or (read.ends_at and read.ends_at + grace < timezone.now())
            if read.sources.keys() <= moved | ignored:
                changed |= set(records.values_list("student_id", flat=True))
                records.delete()
                DoubtfulResult.objects.filter(**key).delete()
                RunningTotal.objects.filter(**key, source=MOODLE).delete()
                read.delete()
            elif over and not read.final:
                changed |= set(records.filter(status__in=PENDING).values_list("student_id", flat=True))
                records.filter(status__in=PENDING).update(status=Status.UNKNOWN)
                LastRead.objects.filter(**key).update(final=True, fingerprint="")
            else:
                continue
            Activity.objects.filter(**key).delete()
        self.changed |= changed
        return bool(changed)

    def _write_records(
        self, offering: MoodleOffering, enrolments: Enrolments, notes: set[str]
    ) -> tuple[set[str], dict[str, Status]]:
        """Returns whose records have changed, and everyone's status."""
        # Moodle knows one result for a term, which stands for the latest attempt.
        records = Record.objects.filter(**offering.key).order_by("attempt")
        columns = ("id", "student_id", "attempt", "grade", "status", "source")
        latest = {row.student_id: row for row in records.values_list(*columns, named=True)}
        stored = {student: (Result(row.grade, Status(row.status)), row.source) for student, row in latest.items()}
        # Moodle forgets the grades of someone who is unenrolled, and of a course that is reset.
        forgotten = {
            student
            for student, (result, _) in stored.items()
            if offering.finished and result.status in DECIDED and _has_no_total(enrolments.get(student, ()))
        }
        found = {student: self.rules.verdict(offering, own, notes) for student, own in enrolments.items()}
        verdicts = {student: verdict for student, verdict in found.items() if verdict and student not in forgotten}
        results = {student: verdict.result for student, verdict in verdicts.items()} | store_doubts(offering, verdicts)

        wanted, narrowed = {}, _is_narrowed(offering)
        for student in stored.keys() | results.keys():
            old, new = stored.get(student), results.get(student)
            if old and old[1] != MOODLE:
                wanted[student] = _over_registrars(old, new, offering)
            elif new:
                wanted[student] = (new, MOODLE)
            elif narrowed and student not in enrolments:
                continue
            elif old and (left := _left_behind(old[0], student in enrolments, offering)):
                wanted[student] = (left, MOODLE)
        differing = {student: row for student, row in wanted.items() if row != stored.get(student)}
        attempts = {student: row.attempt for student, row in latest.items()}
        Record.objects.bulk_create(
            [
                Record(
                    **offering.key,
                    student_id=student,
                    attempt=attempts.get(student, 1),
                    source=source,
                    **result._asdict(),
                )
                for student, (result, source) in differing.items()
            ],
            1000,
            update_conflicts=True,
            unique_fields=["student", "term", "course", "attempt"],
            update_fields=["grade", "status", "source"],
        )
        if gone := stored.keys() - wanted.keys():
            Record.objects.filter(pk__in=[latest[student].id for student in gone]).delete()
            DoubtfulResult.objects.filter(**offering.key, student_id__in=gone).delete()
            RunningTotal.objects.filter(**offering.key, student_id__in=gone, source=MOODLE).delete()
        return {*differing, *gone}, {student: result.status for student, (result, _) in wanted.items()}

    def _write_last_read(self, offering: MoodleOffering, fetched: Fetched, statuses: Collection[Status]) -> None:
        now = timezone.now()
        awaited = not statuses or any(status in (Status.UNKNOWN, *PENDING) for status in statuses)
        users = [participant.user for participant in fetched.participants] if offering.finished else []
        read = LastRead(
            **offering.key,
            sources=offering.sources,
            ends_at=offering.ends_at,
            read_at=now,
            completion_read_at=now if fetched.read_completion else offering.completion_read_at,
            notes=sorted(fetched.notes | fetched.role_lacks),
            role_too_narrow=bool(fetched.role_lacks),
            past_is_rebuilt=offering.past_is_rebuilt or self._could_rebuild(fetched, statuses),
            final=offering.finished,
            fingerprint=offering.fingerprint(self.settings),
            recheck_at=now + RECHECK_AFTER if awaited and offering.being_marked else None,
            settled_records=sum(status not in PENDING for status in statuses),
            unlinked_keys=self.links.unlinked_keys(users, fetched.students),
        )
        fields = [field.name for field in LastRead._meta.fields if field.name not in ("id", "course", "term")]
        LastRead.objects.bulk_create(
            [read], update_conflicts=True, unique_fields=["course", "term"], update_fields=fields
        )

    def _could_rebuild(self, fetched: Fetched, statuses: Collection[Status]) -> bool:
        """Whether this reading was good enough for past totals. If not, a later one tries again."""
        whole = bool(fetched.gradebooks) and not any(each.lacks_items for each in fetched.gradebooks.values())
        return whole and bool(statuses) and not self.rules.grading.needs_pass_percent


def _over_registrars(old: Stored, new: Result | None, offering: MoodleOffering) -> Stored:
    """The registrar's result always wins, but a registration is no result yet."""
    result, source = old
    if new and result.status in PENDING and new.status in DECIDED:
        return new, MOODLE
    # A file without a status column has only a blank grade for a course that is being taken.
    taking = result.status == Status.REGISTERED or (result == UNKNOWN and not offering.finished)
    return (IN_PROGRESS, source) if new == IN_PROGRESS and taking else old


def _left_behind(old: Result, still_listed: bool, offering: MoodleOffering) -> Result | None:
    """What remains of Moodle's record for someone who no longer takes the course. None if they have dropped it."""
    if old.status not in PENDING:
        return old
    if offering.finished:
        return UNKNOWN
    # An enrolment that ends with its course is no drop.
    return old if still_listed and offering.ended() else None


def _is_narrowed(offering: MoodleOffering) -> bool:
    """Whether a Moodle course that fed the offering is now ignored or mapped elsewhere, rather than deleted or reused."""
    before = offering.previous.sources if offering.previous else {}
    left = MoodleCourse.objects.filter(pk__in=before.keys() - offering.sources.keys())
    return any(
        course.ignored or (course.mapped and course.listed and str(course.starts_at) == before[str(course.pk)])
        for course in left
    )


def _has_no_total(enrolments: Sequence[Participant]) -> bool:
    return all(each.total is None or each.total.blank for each in enrolments)
