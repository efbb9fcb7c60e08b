"""Writes what was read of one offering. The caller holds the records' lock."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta

from django.utils import timezone

from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record
from recommendations.records.moodle.accounts import AccountLinks, admit
from recommendations.records.moodle.fetching import Fetched, Participant
from recommendations.records.moodle.grading import UNKNOWN, Grading, Result
from recommendations.records.moodle.models import Activity, LastRead, MoodleCourse
from recommendations.records.moodle.offerings import PENDING, RECHECK_AFTER, MoodleOffering

MOODLE = Record.Source.MOODLE
DECIDED = (Status.PASSED, Status.FAILED)
IN_PROGRESS = Result("", Status.IN_PROGRESS)
_ACTIVITY = ["last_access", "running_total", "hidden_from_student", "missed_items", "completed", "course_started_at"]


class Writer:
    """`changed` collects the students whose records have changed, and `unlinked` the users who match no student."""

    def __init__(self, grading: Grading, own_pass_mark: bool, links: AccountLinks, settings: object) -> None:
        self.grading, self.own_pass_mark, self.links, self.settings = grading, own_pass_mark, links, settings
        self.changed: set[str] = set()
        self.unlinked: set[int] = set()

    def write(self, offering: MoodleOffering, fetched: Fetched) -> bool:
        """Returns whether a record has changed."""
        members = {participant.member.id: participant.member for participant in fetched.participants}
        students = admit(members, fetched.students)
        participants = defaultdict(list)
        for participant in fetched.participants:
            if participant.member.id in students:
                participants[students[participant.member.id]].append(participant)
        results = {student: self._result(offering, own, fetched.notes) for student, own in participants.items()}
        changed, stored = self._write_records(offering, participants, results)
        self._write_activity(offering, participants, stored)
        for course in offering.parts:
            if (id_number := fetched.id_numbers.get(course.pk, course.id_number)) != course.id_number:
                MoodleCourse.objects.filter(pk=course.pk).update(id_number=id_number)

        awaited = any(status in (Status.UNKNOWN, *PENDING) for status in stored.values()) or not stored
        now = timezone.now()
        reading = LastRead(
            **offering.key,
            sources=offering.sources,
            ends_at=offering.ends_at,
            read_at=now,
            completion_read_at=now if fetched.read_completion else offering.completion_read_at,
            notes=sorted(fetched.notes),
            final=offering.finished,
            fingerprint=offering.fingerprint(self.settings),
            recheck_at=now + RECHECK_AFTER if awaited and offering.being_marked else None,
            settled_records=sum(status not in PENDING for status in stored.values()),
            unlinked_keys=self.links.unlinked_keys(members.values(), fetched.students) if offering.finished else [],
        )
        fields = [field.name for field in LastRead._meta.fields if field.name not in ("id", "course", "term")]
        LastRead.objects.bulk_create(
            [reading], update_conflicts=True, unique_fields=["course", "term"], update_fields=fields
        )
        self.unlinked |= members.keys() - fetched.students.keys()
        self.changed |= changed
        return bool(changed)

    def retire(self, offerings: Sequence[MoodleOffering], closed: Collection[str], grace: timedelta) -> bool:
        """See to what no Moodle course maps to any more. Returns whether a record has changed."""
        current = {(offering.course_id, offering.term) for offering in offerings}
        readings = list(LastRead.objects.only("course", "term", "sources", "ends_at", "final"))
        now_in = {pk: start for r in readings if (r.course_id, r.term_id) in current for pk, start in r.sources.items()}
        ignored = set(map(str, MoodleCourse.objects.filter(ignored=True).values_list("pk", flat=True)))
        changed: set[str] = set()
        for reading in readings:
            if (reading.course_id, reading.term_id) in current:
                continue
            key = {"course_id": reading.course_id, "term_id": reading.term_id}
            records = Record.objects.filter(**key, source=MOODLE)
            ended = reading.final or (reading.ends_at is not None and reading.ends_at < timezone.now())
            # A course that has ended and has a new start date is being reused: its old results stand.
            moved = {pk for pk, start in reading.sources.items() if pk in now_in and (now_in[pk] == start or not ended)}
            over = reading.term_id in closed or (reading.ends_at and reading.ends_at + grace < timezone.now())
            if reading.sources.keys() <= moved | ignored:
                changed |= set(records.values_list("student_id", flat=True))
                records.delete()
                reading.delete()
            elif over and not reading.final:
                changed |= set(records.filter(status__in=PENDING).values_list("student_id", flat=True))
                records.filter(status__in=PENDING).update(status=Status.UNKNOWN)
                LastRead.objects.filter(**key).update(final=True, fingerprint="")
            else:
                continue
            Activity.objects.filter(**key).delete()
        self.changed |= changed
        return bool(changed)

    def _result(self, offering: MoodleOffering, participants: Sequence[Participant], notes: set[str]) -> Result | None:
        """None for someone who is not taking the course."""
        if not offering.finished:
            taking = any(participant.active for participant in participants)
            return Result("", Status.IN_PROGRESS if offering.begun else Status.REGISTERED) if taking else None
        participants = [participant for participant in participants if participant.active] or participants
        totals = [
            participant.total
            for participant in participants
            if participant.total and (participant.total.items or not participant.total.blank)
        ]
        if offering.being_marked and any(total.hidden for total in totals):
            return IN_PROGRESS  # A record would tell the student what the teacher has not released.
        results = set()
        for total in totals:
            result = total.final(self.grading, self.own_pass_mark)
            if result is None:
                notes.add(f"The meaning of “{total.word}” is not known: add it to the scale words")
            results.add(result or UNKNOWN)
        if len(results) > 1:
            notes.add("Students have different totals in these courses: ignore those that do not hold the result")
        return results.pop() if len(results) == 1 else UNKNOWN

    def _write_records(
        self,
        offering: MoodleOffering,
        participants: Mapping[str, Sequence[Participant]],
        results: Mapping[str, Result | None],
    ) -> tuple[set[str], dict[str, str]]:
        """Returns whose records have changed, and everyone's status."""
        records = Record.objects.filter(**offering.key)
        rows = records.values_list("student_id", "grade", "status", "source")
        stored = {student: (Result(grade, Status(status)), source) for student, grade, status, source in rows}
        wanted, narrowed = dict(stored), _narrowed(offering)
        for student in stored.keys() | results.keys():
            old, source = stored.get(student, (None, MOODLE))
            new = results.get(student)
            if old and source != MOODLE:
                # The registrar's result always wins. A registration is not a result yet.
                if new and old.status in PENDING and new.status in DECIDED:
                    wanted[student] = (new, MOODLE)
                # A file without a status column has only a blank grade for a course that is being taken.
                elif new == IN_PROGRESS and (
                    old.status == Status.REGISTERED or (old == UNKNOWN and not offering.finished)
                ):
                    wanted[student] = (new, source)
            elif narrowed and student not in participants:
                del wanted[student]
            elif old and old.status in DECIDED and offering.finished and _lost(participants.get(student, ())):
                continue
            elif new:
                wanted[student] = (new, MOODLE)
            elif old and old.status in PENDING:
                if offering.finished:
                    wanted[student] = (UNKNOWN, MOODLE)
                elif not (
                    offering.ended() and student in participants
                ):  # An enrolment that ends with its course is no drop.
                    del wanted[student]
        differing = {student: row for student, row in wanted.items() if row != stored.get(student)}
        Record.objects.bulk_create(
            [
                Record(**offering.key, student_id=student, grade=result.grade, status=result.status, source=source)
                for student, (result, source) in differing.items()
            ],
            1000,
            update_conflicts=True,
            unique_fields=["student", "term", "course", "attempt"],
            update_fields=["grade", "status", "source"],
        )
        if gone := stored.keys() - wanted.keys():
            records.filter(student_id__in=gone).delete()
        return {*differing, *gone}, {student: result.status for student, (result, _) in wanted.items()}

    def _write_activity(
        self, offering: MoodleOffering, participants: Mapping[str, Sequence[Participant]], statuses: Mapping[str, str]
    ) -> None:
        stored = Activity.objects.filter(**offering.key)
        completed = dict(stored.values_list("student_id", "completed"))
        rows = []
        for student, own in participants.items():
            # Nobody can be active in a hidden course.
            own = [
                participant
                for participant in own
                if participant.active and participant.listed and participant.course.visible
            ]
            if own and not offering.finished and statuses.get(student) == Status.IN_PROGRESS:
                rows.append(self._activity(offering, student, own, completed.get(student)))
        Activity.objects.bulk_create(
            rows,
            1000,
            update_conflicts=True,
            unique_fields=["student", "course", "term"],
            update_fields=[*_ACTIVITY, "synced_at"],
        )
        if gone := completed.keys() - {row.student_id for row in rows}:
            stored.filter(student_id__in=gone).delete()

    def _activity(
        self, offering: MoodleOffering, student: str, participants: Sequence[Participant], completed: bool | None
    ) -> Activity:
        totals = [participant.total for participant in participants if participant.total]
        running = [total.running(self.grading) or UNKNOWN for total in totals if not total.blank]
        points = self.grading.scale.points(running[0].grade) if len(running) == 1 else math.nan
        missed = [total.missed for total in totals if total.missed is not None]
        completions = [participant.completed for participant in participants if participant.completed is not None]
        return Activity(
            **offering.key,
            student_id=student,
            last_access=max(
                (participant.member.last_access for participant in participants if participant.member.last_access),
                default=None,
            ),
            running_total=None if math.isnan(points) else points,
            hidden_from_student=not all(
                # Without its columns, the report does not say what is hidden.
                participant.course.shows_grades
                and participant.total
                and not (participant.total.hidden or participant.total.columns_off)
                for participant in participants
            ),
            missed_items=sum(missed) if missed else None,
            completed=all(completions) if completions else completed,
            course_started_at=offering.starts_at,
            synced_at=timezone.now(),
        )


def _narrowed(offering: MoodleOffering) -> bool:
    """Whether a Moodle course that fed the offering is now ignored or mapped elsewhere, as opposed to deleted or reused."""
    before = offering.previous.sources if offering.previous else {}
    left = MoodleCourse.objects.filter(pk__in=before.keys() - offering.sources.keys())
    return any(course.ignored or (course.listed and str(course.starts_at) == before[str(course.pk)]) for course in left)


def _lost(participants: Sequence[Participant]) -> bool:
    """Moodle forgets the grades of someone who is unenrolled, and of a course that is reset."""
    return all(participant.total is None or participant.total.blank for participant in participants)
