from recommendations.records.moodle.models import MoodleCourse, Site
from recommendations.runs import published
from tests.support.college import open_college
from tests.support.people import launched


def test_a_suggested_course_and_its_page_link_to_moodle(db):
    open_college()
    run, client = published.current_run(), launched("steady")
    course_id = run.advice.get(student="steady").course_set[0]
    pages = ["/advice/", f"/advice/course/?course={course_id}"]
    assert not any("course/view.php" in client.get(page).text for page in pages)
    site = Site.load()
    site.synced_url = "https://moodle.example.edu"
    site.save()
    MoodleCourse.objects.create(pk=7, short_name=course_id, course_code=course_id, term_name=run.term)
    for page in pages:
        assert 'href="https://moodle.example.edu/course/view.php?id=7"' in client.get(page).text, page
