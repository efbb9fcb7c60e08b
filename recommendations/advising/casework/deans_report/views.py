from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from recommendations.advising.audit import log
from recommendations.advising.casework.deans_report.cohorts import ASSUMED_SEMESTERS
from recommendations.advising.casework.deans_report.report import deans_report
from recommendations.advising.casework.deans_report.workbook import workbook
from recommendations.advising.casework.programme.report import FLAG_DAYS
from recommendations.engine.vocabulary import MIN_GROUP

# Enough for a four-year programme to show some cohorts that have had one and a half times its length.
COHORTS_SHOWN = 18


def report_page(request: HttpRequest) -> HttpResponse:
    """The admin has checked who asks. `?programme=` shows one programme's cohorts in place of all together."""
    report = deans_report()
    log.record(request.user, "dean’s report", [])
    if "workbook" in request.GET:
        return workbook(report)
    chosen = next((one for one in report.programmes if one.programme == request.GET.get("programme")), None)
    if "programme" in request.GET and chosen is None:
        raise Http404
    cohorts = [row for row in (chosen.cohorts if chosen else report.cohorts) if row.stayed][-COHORTS_SHOWN:]
    reach = {row.programme: row for row in report.reach_by_programme}
    context = {
        "report": report,
        "chosen": chosen,
        "programmes": [(one, reach.get(one.programme)) for one in report.programmes],
        "cohorts": cohorts,
        "followed": range(max((len(row.stayed) for row in cohorts), default=0)),
        "assumes_length": any(one.length_is_assumed for one in ([chosen] if chosen else report.programmes)),
        "assumed_semesters": ASSUMED_SEMESTERS,
        "least": MIN_GROUP,
        "days": FLAG_DAYS,
    }
    return render(request, "casework/deans_report/page.html", context)
