"""From a records folder to a student's and an advisor's pages in the frame, over PostgreSQL, Redis and a worker."""

import json
import re

from playwright.sync_api import expect

from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from tests.support.launches import block_third_party_cookies

# A flagged student with advice, the advisor of their programme, a classmate, and a student of another programme.
CAST = """
select s.student_id, s.moodle_user_id, a.moodle_user_id, mate.student_id, other.student_id, advice.course_set
from runs_studentrisk risk
join runs_studentadvice advice on (advice.run_id, advice.student_id) = (risk.run_id, risk.student_id)
join records_student s on s.student_id = risk.student_id
join records_appointment p on p.programme = s.programme
join records_advisor a on a.id = p.advisor_id
join records_student mate on mate.programme = s.programme and mate.student_id <> s.student_id
join records_student other on other.programme <> s.programme
where risk.flagged and advice.course_set <> '[]'
  and not exists (select from records_programmeenrolment e
                  where e.student_id in (s.student_id, mate.student_id, other.student_id))
order by risk.risk desc, mate.student_id, other.student_id limit 1
"""
# Not "Risk", which is in the titles of courses.
RISK = re.compile(r"risk|[Ff]lag|[Dd]rop.?out")


class Frame:
    """The tool's frame on the course page, for one user."""

    def __init__(self, page, moodle, user, landing):
        block_third_party_cookies(page)
        page.goto(f"{moodle.url}/?user={user}")
        self.frame = page.locator("iframe").element_handle().content_frame()
        self.frame.wait_for_url(moodle.platform.tool_url + landing)

    def fetch(self, path):
        return self.frame.evaluate("path => fetch(path).then(async r => [r.status, await r.text()])", path)

    def status(self, path):
        return self.fetch(path)[0]

    def json(self, path):
        status, text = self.fetch(path)
        assert status == 200, path
        return json.loads(text)


def test_a_student_and_an_advisor_each_see_their_part(installation, new_page):
    installation.start("worker")
    installation.serve()
    installation.manage("generate_records", "records")
    installation.manage("import_records", "records")
    installation.manage("recommend")
    ((own, student_account, advisor_account, mate, other, courses),) = installation.sql(CAST)

    with StandInMoodle(installation.url, [User(student_account), User(advisor_account, teacher=True)]) as moodle:
        installation.manage(*moodle.platform.registration())
        student = Frame(new_page(), moodle, student_account, "/advice/")
        advisor = Frame(new_page(), moodle, advisor_account, "/advising/")

    expect(student.frame.locator("h1")).to_contain_text("Your next semester")
    assert all(course in student.frame.locator("main").inner_text() for course in courses)
    for path in student.frame.locator("header nav a").evaluate_all("links => links.map(link => link.pathname)"):
        status, page = student.fetch(path)
        assert (status, mate in page, RISK.search(page)) == (200, False, None), path
    assert [student.status(f"/advising/{rest}") for rest in ("", f"students/{own}/", f"students/{mate}/")] == [404] * 3
    assert [advisor.status(f"/advising/students/{pk}/") for pk in (own, mate, other)] == [200, 200, 404]
    queue = "".join(advisor.fetch(f"/advising/?page={page}")[1] for page in (1, 2, 3))
    assert f"/advising/students/{own}/" in queue

    assert student.json("/api/v1/me/").items() >= {"student_id": own, "is_advisor": False}.items()
    assert advisor.json("/api/v1/me/").items() >= {"student_id": None, "is_advisor": True}.items()
    for path in ("", f"{own}/", f"{own}/advice/"):
        answer = json.dumps(student.json(f"/api/v1/students/{path}"))
        assert (mate in answer, RISK.search(answer)) == (False, None), path
    for rest in ("", "advice/"):
        assert student.status(f"/api/v1/students/{mate}/{rest}") == 404
        assert advisor.status(f"/api/v1/students/{other}/{rest}") == 404
        assert advisor.status(f"/api/v1/students/{own}/{rest}") == 200
    assert own in json.dumps(advisor.json("/api/v1/flags/"))
    assert own not in student.fetch("/api/v1/flags/")[1]
    assert own in [entry["student_id"] for entry in advisor.json("/api/v1/queue/?page_size=200")["results"]]
    assert student.status("/api/v1/queue/") == 404
