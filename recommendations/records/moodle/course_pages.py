"""Where a catalogue course can be opened in Moodle."""

from collections import Counter
from collections.abc import Collection

from django.db.models import Subquery

from recommendations.records.moodle.models import MoodleCourse, Site


def course_pages(term: str, course_ids: Collection[str]) -> dict[str, str]:
    """The address of each course that has exactly one visible Moodle course in the term.

    Moodle leads a student who is not enrolled from there to the enrolment page. A course with several sections gets no
    address, because nothing says which of them the student should join.
    """
    shown = MoodleCourse.objects.filter(listed=True, visible=True, term_name=term, course_code__in=course_ids)
    rows = list(shown.values_list("course_code", "pk", Subquery(Site.objects.values("synced_url")[:1])))
    sections = Counter(code for code, _, _ in rows)
    return {code: f"{url}/course/view.php?id={pk}" for code, pk, url in rows if url and sections[code] == 1}
