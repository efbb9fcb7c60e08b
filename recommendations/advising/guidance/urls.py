from django.urls import path

from recommendations.advising.guidance.views import courses, next_semester, trust, week, what_if

app_name = "guidance"
urlpatterns = [
    path("", next_semester.show, name="next"),
    path("choose/", next_semester.choose, name="choose"),
    path("steer/", next_semester.steer, name="steer"),
    path("swap/", next_semester.swap, name="swap"),
    path("week/", week.show, name="week"),
    path("week/change/", week.change, name="change_week"),
    path("week/calendar/", week.calendar, name="calendar"),
    path("what-if/", what_if.show, name="what_if"),
    path("courses/", courses.catalogue, name="catalogue"),
    path("course/", courses.course, name="course"),
    path("advisor/", trust.advisor, name="advisor"),
    path("about/", trust.about, name="about"),
]
