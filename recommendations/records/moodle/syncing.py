"""One sync, from the list of courses to the announcement. Threads call Moodle; only the main one uses the database."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.jobs.models import Interrupted
from recommendations.records import changes
from recommendations.records.files.problems import some
from recommendations.records.models import Course, Institution, Term
from recommendations.records.moodle import course_mapping, credentials, rereading
from recommendations.records.moodle.accounts import AccountLinks
from recommendations.records.moodle.client import Client, MoodleError, Unavailable
from recommendations.records.moodle.fetching import Fetched, Fetcher, identify, student_roles
from recommendations.records.moodle.models import LastRead, MoodleCourse, Site, Sync
from recommendations.records.moodle.offerings import MoodleOffering, offerings_of
from recommendations.records.moodle.results import ResultRules
from recommendations.records.moodle.service import COURSES, FOR_RESULTS, OPTIONAL, Service
from recommendations.records.moodle.settling import doubtful_results
from recommendations.records.moodle.storing import Writer

T = TypeVar("T")
R = TypeVar("R")
# After this many courses in a row without an answer, the sync stops rather than add to the load of an ailing site.
SILENT_COURSES = 8
# What a crashed sync had read is not read again, unless it is older than this.
RESUME_WITHIN = timedelta(hours=6)
LISTED_LINES = 200


def perform(job: Sync) -> None:
    try:
        Syncing(job).run()
    except MoodleError as error:
        Site.objects.update(token_refused=error.token_refused)
        raise


def mark_behind(job: Sync) -> None:
    if job.kind != Sync.Kind.PREVIEW:
        Site.objects.update(behind=True)


class Syncing:
    def __init__(self, job: Sync) -> None:
        self.job, self.site = job, Site.load()
        self.grace = timedelta(days=self.site.grace_days)
        self.problems: dict[str, str] = {}
        self.notes: list[str] = []
        self.summary: list[str] = []
        self.unused_items: list[str] = []
        self.writer: Writer | None = None
        self.catalogue_changed = False

    def run(self) -> None:
        with closing(Client(credentials.in_force(self.site))) as client:
            self.client = client
            self.job.report("Reading the list of courses", 0)
            service = Service(client)
            Site.objects.update(token_refused=False)
            self.notes += [
                f"Without {name}, {loss}." for name, loss in OPTIONAL.items() if name not in service.functions
            ]
            self._list_courses(service)
            try:
                with self._writing():
                    mapped = course_mapping.refresh(self.site)
                    if self.job.kind != Sync.Kind.PREVIEW:
                        self.catalogue_changed = course_mapping.add_to_catalogue(mapped, service.name or "Moodle")
                unmapped = course_mapping.unmapped(mapped.courses)
                self.summary.append(
                    f"Courses: {sum(c.mapped for c in mapped.courses)} mapped, {len(unmapped)} unmapped"
                )
                if self.job.kind != Sync.Kind.PREVIEW:
                    self._read_courses(service, mapped)
                self._note_proposals()
                self.notes += [f"Unmapped: {course}. {course.reason}." for course in reversed(unmapped)]
            finally:
                self._announce()
        self._finish()

    def _list_courses(self, service: Service) -> None:
        found = service.courses(service.categories())
        if found and not any(fields["listed"] for fields in found.values()):
            raise MoodleError(COURSES, "courses come without dates, as the token's role lacks moodle/course:view")
        if not found and MoodleCourse.objects.filter(listed=True).exists():
            raise MoodleError(COURSES, "Moodle lists no course at all, though it did before")
        with self._writing():
            course_mapping.store_list(found)
            Site.objects.update(synced_url=self.client.site_url)
            courses = course_mapping.refresh(self.site).courses
        unknown = [c for c in courses if "id_number" not in found[c.pk] and not c.ignored and self._worth_asking(c)]
        for course, report in self._each("Reading ID numbers", unknown, partial(identify, service, self.site), 0, 0.1):
            MoodleCourse.objects.filter(pk=course.pk).update(id_number=report.id_number or "", has_items=report.in_use)
        if unknown and len(self.problems) == len(courses):
            raise InputError(self._first_problem())

    def _worth_asking(self, course: MoodleCourse) -> bool:
        """Only unmapped courses are asked again, in case the number was corrected. The others' comes with their grades."""
        running = not course.ends_at or course.ends_at + self.grace > timezone.now()
        if course.id_number is None or self.job.kind == Sync.Kind.FULL:
            return True
        return not course.mapped and (running or self.job.kind == Sync.Kind.PREVIEW)

    def _read_courses(self, service: Service, mapped: course_mapping.Mapped) -> None:
        if not (institution := Institution.objects.first()):
            return
        site, scale, links = self.site, institution.scale, AccountLinks(self.site, service)
        grading = site.grading(scale)
        made_scale = mapped.makes_catalogue and scale == course_mapping.PERCENT_SCALE and site.pass_percent is None
        functions = sorted(service.functions & FOR_RESULTS.keys())
        settings = (repr(grading), sorted(student_roles(site)), site.id_number_locked, links.adds_students, functions)
        rules = ResultRules(grading, own_pass_mark=not made_scale and grading.pass_mark is not None)
        self.writer = writer = Writer(rules, links, settings)
        with self._writing():
            writer.changed |= links.take_back_mistakes() | links.merge_added_students()
            self._note_change(bool(writer.changed))
        closed = set(site.closed_terms.values_list("pk", flat=True))
        offerings = offerings_of(mapped.courses, closed, self.grace)
        resumed = {offering for offering in self._resumed(offerings) if not offering.is_outdated(settings)}
        waiting = [offering for offering in offerings if offering not in resumed]
        due = set(waiting if self.job.kind == Sync.Kind.FULL else rereading.due(waiting, site, links, settings))
        fetcher = Fetcher(service, site, links)
        read = self._read([offering for offering in waiting if offering in due], fetcher, writer)
        if any(offering.role_was_too_narrow and whole for offering, whole in read.items()):
            # The role has been put right, so everything else that it could not read is read at once.
            rest = [offering for offering in waiting if offering.role_was_too_narrow and offering not in due]
            read |= self._read(rest, fetcher, writer)
            due.update(rest)
        with self._writing():
            self._note_change(writer.retire(offerings, closed, self.grace))
            if course_mapping.remove_superseded_terms(site):
                self.catalogue_changed = True
                self._note_change(True)
        if self.problems and not read and not resumed:
            raise InputError(self._first_problem())
        self.summary.append(
            f"{len(read)} read, {len(offerings) - len(due)} not read again, {len(self.problems)} failed"
        )
        self._summarise(writer)

    def _read(self, due: Sequence[MoodleOffering], fetcher: Fetcher, writer: Writer) -> dict[MoodleOffering, bool]:
        """Returns each offering that was read, with whether the role could read all of it."""
        # A course whose ID number could not be read might map elsewhere.
        ready = [offering for offering in due if all(part.id_number is not None for part in offering.parts)]
        ready.sort(key=rereading.by_priority)
        read = {}
        for offering, fetched in self._each("Reading courses", ready, fetcher.fetch, 0.1, 1):
            with self._writing():
                if Institution.objects.get().scale != writer.rules.grading.scale:
                    raise InputError("The grade scale changed during the sync. Start it again.")
                # An import may have removed either since they were mapped.
                course, term = Course.objects.filter(pk=offering.course_id), Term.objects.filter(pk=offering.term)
                if course.exists() and term.exists():
                    self._note_change(writer.write(offering, fetched))
            read[offering] = not fetched.role_lacks
            self._note_unused_items(offering, fetched)
        return read

    def _note_unused_items(self, offering: MoodleOffering, fetched: Fetched) -> None:
        for course in offering.parts if offering.finished else ():
            if gradebook := fetched.gradebooks.get(course.pk):
                self.unused_items += [f"“{item.name}” in {course}" for item in gradebook.work.unused]

    def _summarise(self, writer: Writer) -> None:
        self.summary.append(f"students with changed records: {len(writer.changed)}")
        if writer.new_totals:
            self.summary.append(f"students with new running totals: {len(writer.new_totals)}")
        if doubtful := doubtful_results().filter(decision="").count():
            self.summary.append(f"doubtful results, unknown until they are settled: {doubtful}")
        if unused := sorted(self.unused_items):
            self.summary.append(f"items passed over, as nobody handed them in: {len(unused)} ({some(unused)})")
        if narrow := LastRead.objects.filter(role_too_narrow=True).count():
            self.summary.append(f"courses that the token's role lacks a capability to read in full: {narrow}")
        if writer.rules.grading.needs_pass_percent:
            self.summary.append("totals give no results until the “percentage that passes” is set")
        if writer.unlinked:
            self.notes.append(
                f"Moodle users who match no student, and were passed over: {len(writer.unlinked)}. Give the students' "
                "moodle_user_id or username, or confirm in the admin that ID numbers are locked."
            )
        noted = defaultdict(list)
        for course, term, notes in LastRead.objects.exclude(notes=[]).values_list("course", "term", "notes"):
            for note in notes:
                noted[note].append(f"{course} in {term}")
        self.notes += [f"{note} ({some(places)})." for note, places in sorted(noted.items())]

    def _note_proposals(self) -> None:
        if proposed := MoodleCourse.objects.filter(MoodleCourse.TO_CONFIRM):
            self.summary.append(f"changed mappings to confirm: {len(proposed)}")
            self.notes += [f"To confirm under “Course mappings”: {course}. {course.reason}." for course in proposed]

    def _resumed(self, offerings: Sequence[MoodleOffering]) -> list[MoodleOffering]:
        """What an earlier attempt at this sync has read."""
        since = max(self.job.created_at, timezone.now() - RESUME_WITHIN)
        return [offering for offering in offerings if offering.previous and offering.previous.read_at >= since]

    def _each(
        self, stage: str, items: Sequence[T], read: Callable[[T], R], start: float, end: float
    ) -> Iterator[tuple[T, R]]:
        """Each item that could be read, with its result. Few are read ahead, so memory stays small."""
        waiting, done, silent = iter(items), 0, 0
        running: dict[Future[R], T] = {}
        pool = ThreadPoolExecutor(self.site.concurrency)
        try:
            while done < len(items):
                self.job.report(f"{stage}: {done} of {len(items)}", start + (end - start) * done / len(items))
                ahead = islice(waiting, 2 * self.site.concurrency - len(running))
                running |= {pool.submit(read, item): item for item in ahead}
                for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    item, done = running.pop(future), done + 1
                    try:
                        result, silent = future.result(), 0
                    except MoodleError as error:
                        silent += isinstance(error, Unavailable)
                        if error.fatal or silent >= SILENT_COURSES:
                            raise
                        self.problems[str(item)] = str(error)
                    else:
                        yield item, result
        finally:
            if running:
                self.client.stop()
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with changes.exclusive():
            if not self.job.still_ours().exists():
                raise Interrupted
            yield

    def _note_change(self, changed: bool) -> None:
        if changed:
            Site.objects.filter(unannounced=False).update(unannounced=True)

    def _announce(self) -> None:
        """Once for the whole sync, even one that fails, so that one run follows and not one for each course."""
        with transaction.atomic():
            if Site.objects.filter(unannounced=True).update(unannounced=False):
                # After a crash, nobody knows any more what had changed.
                crashed, writer = self.site.unannounced, self.writer
                if writer and (writer.changed or writer.new_totals) and not crashed:
                    changes.announce("sync", writer.changed, self.catalogue_changed, writer.new_totals)
                else:
                    changes.announce("sync", None, self.catalogue_changed or crashed)

    def _first_problem(self) -> str:
        course, error = min(self.problems.items())
        return f"No course could be read. {course}: {error}"

    def _finish(self) -> None:
        job = self.job
        job.partial, job.summary = bool(self.problems), "; ".join(self.summary) + "."
        job.problems = _lines([f"{course}: {error}" for course, error in sorted(self.problems.items())])
        job.notes = _lines(self.notes)
        with transaction.atomic():
            job.save(update_fields=["partial", "summary", "problems", "notes"])
            job.complete()
            if job.kind != Sync.Kind.PREVIEW:
                Site.objects.update(synced_at=timezone.now(), behind=job.partial)
                changes.announce_moodle_activity()


def _lines(lines: Sequence[str]) -> str:
    more = [f"… and {len(lines) - LISTED_LINES} more."] if len(lines) > LISTED_LINES else []
    return "\n".join([*lines[:LISTED_LINES], *more])
