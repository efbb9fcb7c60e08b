"""What the sync is waiting for an administrator to do."""

from typing import NamedTuple

from recommendations.records.moodle.models import LastRead, MoodleCourse, Site
from recommendations.records.moodle.settling import doubtful_results


class Question(NamedTuple):
    text: str
    # The name of the admin page where it is answered, without "admin:".
    admin_url_name: str


def open_questions() -> list[Question]:
    site, questions = Site.load(), []
    if site.token_refused:
        text = "Moodle refuses the token. Tokens expire after 30 days by default: create a new one, and enter it."
        questions.append(Question(text, "moodle_site_changelist"))
    if narrow := LastRead.objects.filter(role_too_narrow=True).count():
        text = f"Courses that the token's role cannot read in full: {narrow:,}. Press “Test connection” to see why."
        questions.append(Question(text, "moodle_site_changelist"))
    if site.synced_at and site.needs_pass_percent():
        text = "Moodle's totals give no results until you say which percentage passes."
        questions.append(Question(text, "moodle_site_changelist"))
    if proposed := MoodleCourse.objects.filter(MoodleCourse.TO_CONFIRM).count():
        text = f"Changed course mappings to confirm: {proposed:,}."
        questions.append(Question(text, "moodle_moodlecourse_changelist"))
    if doubtful := doubtful_results().filter(decision="").count():
        questions.append(Question(f"Doubtful results to settle: {doubtful:,}.", "moodle_doubtfulresult_changelist"))
    return questions
