from django.urls import path, register_converter

from recommendations.advising.casework.caseload import views as caseload
from recommendations.advising.casework.converters import AnyText
from recommendations.advising.casework.effect import views as effect
from recommendations.advising.casework.flags import views as flags
from recommendations.advising.casework.mail import views as mail
from recommendations.advising.casework.notes import views as notes
from recommendations.advising.casework.programme import views as programme
from recommendations.advising.casework.queue import views as queue
from recommendations.advising.casework.student import views as student
from recommendations.advising.degrees import approval_views

register_converter(AnyText, "anytext")

app_name = "casework"
urlpatterns = [
    path("", queue.queue, name="queue"),
    path("students/", caseload.caseload, name="caseload"),
    path("export/<slug:file_format>/", caseload.export, name="export"),
    path("assign/", caseload.assign, name="assign"),
    path("write/", mail.write_to_group, name="write_to_group"),
    path("views/", caseload.save_view, name="save_view"),
    path("views/<int:view_id>/delete/", caseload.delete_view, name="delete_view"),
    path("students/<anytext:student_id>/", student.student, name="student"),
    path("students/<anytext:student_id>/flag/", flags.raise_flag, name="raise_flag"),
    path("students/<anytext:student_id>/note/", notes.add, name="add_note"),
    path("students/<anytext:student_id>/mail/", mail.compose, name="compose"),
    path("students/<anytext:student_id>/courses/", student.decisions, name="decisions"),
    path("students/<anytext:student_id>/courses/withdraw/", student.withdraw, name="withdraw"),
    path("students/<anytext:student_id>/approvals/", approval_views.approvals_page, name="approvals"),
    path("flags/<int:flag_id>/", flags.flag, name="flag"),
    path("notes/<int:note_id>/", notes.edit, name="note"),
    path("notes/<int:note_id>/followed-up/", notes.followed_up, name="followed_up"),
    path("notes/<int:note_id>/withdraw/", notes.withdraw, name="withdraw_note"),
    path("questions/<int:question_id>/", student.question, name="question"),
    path("plans/<int:plan_id>/", student.plan, name="plan"),
    path("mail/", mail.mail_settings, name="mail_settings"),
    path("mail/<int:mail_id>/", mail.message, name="mail"),
    path("mail/template/", mail.template, name="template"),
    path("mail/templates/<int:template_id>/delete/", mail.delete_template, name="delete_template"),
    path("programme/", programme.programme, name="programme"),
    path("did-it-help/", effect.effect, name="effect"),
]
