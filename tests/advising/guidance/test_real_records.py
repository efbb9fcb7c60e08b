import random
import re
from dataclasses import replace

import pytest

from recommendations.advising.guidance.advice import advice_for
from recommendations.records.files import read_tables
from recommendations.runs.models import StudentAdvice
from tests.engine.test_reasons import Recount
from tests.support.runs import publish
from tests.support.university import store


@pytest.mark.django_db
def test_every_number_shown_to_a_hundred_students_follows_from_the_raw_records(shared):
    tables = read_tables(shared / "data" / "ufrn")
    # The run counts a replaced code's students under its successor, which the recount knows nothing of.
    tables = replace(tables, courses=tables.courses.assign(equivalents=""))
    store(tables)
    term = publish(method="popular", risk=False).term
    recount, seen = Recount(tables, term), set()
    plan = tables.curriculum.set_index("course_id").semester.dropna().to_dict()
    credits = tables.courses.set_index("course_id").credits
    passes = tables.records[tables.records.status == "passed"]
    passed = passes.course_id.map(credits).groupby([passes.student_id, passes.term]).sum().to_dict()

    for stored in random.Random(0).sample(list(StudentAdvice.objects.order_by("student_id")), 100):
        advice, student_id = advice_for(stored.student), stored.student_id
        assert advice.course_ids == stored.course_set
        assert advice.workload.credits == credits[advice.course_ids].sum()
        assert all(past.passed == passed.get((student_id, past.term), 0) for past in advice.workload.past)
        for card in (*advice.chosen, *advice.others):
            expected = recount.values(student_id, card.course.course_id, recount.calendar.position[term])
            expected["study_plan"] = lambda card=card: {"semester": plan[card.course.course_id]}
            for reason in card.reasons:
                seen.add(reason.code)
                numbers = expected.get(reason.code, dict)()
                # What leaving a course for later costs is no count of records.
                if not reason.code.startswith("costs_"):
                    shown = {int(number) for number in re.findall(r"\d+", reason.text)}
                    assert shown == set(numbers.values()), (student_id, card.course.course_id, reason)
                assert numbers.get("group", 10) >= 10
    assert seen >= {"similar", "same_pace", "retake", "timing", "taken", "interest", "study_plan"}
