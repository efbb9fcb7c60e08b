"""The ready-made groups. Each migration sets their permissions afresh; for other needs, add a group of your own."""

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import connections

from recommendations.engine.schema import TABLES
from recommendations.records.models import MODELS

ALL, VIEW = "view add change delete", "view"
_CATALOGUE = " ".join(model._meta.label_lower for name, model in MODELS.items() if not TABLES[name].is_about_students)
_TABLES = " ".join(model._meta.label_lower for name, model in MODELS.items() if name != "students")

# Per group: the actions that it may take on some models.
ROLES = {
    # Keeps the records right. Sees no risk, flag or note.
    "registrar": [
        (ALL, f"{_TABLES} records.mapping uploads.upload"),
        ("view add change", "records.institution records.student"),
        ("view change", "people.person moodle.moodlecourse moodle.doubtfulresult"),
        ("view add", "runs.run moodle.sync clearance.signoff"),
        ("view delete", "records.appointment"),
        (VIEW, "people.linkchange moodle.site records.advisor runs.coursedemand"),
    ],
    # Decides who advises whom, how advice is made, and which run is published.
    "advising lead": [
        (ALL, "records.advisor records.appointment records.waiver runs.programmesettings casework.template"),
        (ALL, "records.approval"),
        ("view change", "runs.settings casework.lottery"),
        (ALL, "casework.programmelength"),
        (VIEW, "casework.deansreport"),
        ("view add publish", "runs.run"),
        ("view add", "backtests.backtest"),
        (VIEW, f"{_CATALOGUE} records.student guidance.feedback runs.coursedemand"),
    ],
    # A dean, for example. Reads the report across programmes, and sees no student.
    "report reader": [(VIEW, "casework.deansreport")],
    # Keeps the system running. Sees no student.
    "operator": [
        (ALL, "lti.platform lti.deployment lti.invitation"),
        ("view add", "lti.toolkey moodle.sync runs.run"),
        ("view add change", "moodle.site moodle.moodlecourse"),
        ("view change", "people.site casework.moodlemessaging"),
        ("view revoke", "api.token"),
        ("view delete", "axes.accessattempt"),
        (VIEW, "lti.refusal runs.settings runs.programmesettings axes.accesslog"),
    ],
}


def permission_names(role: str) -> set[tuple[str, str]]:
    return {
        (label.split(".")[0], f"{action}_{label.split('.')[1]}")
        for actions, labels in ROLES[role]
        for label in labels.split()
        for action in actions.split()
    }


def set_up_groups(using: str, **details: object) -> None:
    if Permission._meta.db_table not in connections[using].introspection.table_names():
        return
    # Django makes each app's permissions after this app's turn.
    for app in apps.get_app_configs():
        create_permissions(app, verbosity=0, using=using)
    known = {
        (app, name): pk for app, name, pk in Permission.objects.values_list("content_type__app_label", "codename", "pk")
    }
    for role in ROLES:
        Group.objects.get_or_create(name=role)[0].permissions.set(
            known[name] for name in permission_names(role) & set(known)
        )
