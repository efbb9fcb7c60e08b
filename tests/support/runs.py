from recommendations.runs import lifecycle
from recommendations.runs.models import Settings
from recommendations.runs.waiting import see_through


def publish(term="", **settings):
    """Compute a run on the stored records and publish it. `settings` are fields of `Settings`; `method="popular"` is quick."""
    if settings:
        Settings.objects.update_or_create(defaults=settings)
    run = lifecycle.start("test", term, local=True)
    see_through(run)
    if run.state != "published":
        lifecycle.publish(run)
    return run
