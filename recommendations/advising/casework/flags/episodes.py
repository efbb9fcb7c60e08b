"""Keeps a `FlagEpisode` for each spell of a flag, so that reopening it overwrites nothing."""

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from recommendations.advising.casework.models import Flag, FlagEpisode
from recommendations.advising.casework.terms import advised_term
from recommendations.records.bulk import store_rows
from recommendations.runs.models import Run
from recommendations.runs.published import risk_is_hidden, risks


def begin_episodes(flags: QuerySet[Flag]) -> None:
    """Give an episode to each of these flags that has none under way in the advised term."""
    term = advised_term()
    under_way = FlagEpisode.objects.filter(flag=OuterRef("pk"), term=term, closed_at=None)
    risk = Subquery(risks().filter(run__term=term, student=OuterRef("student")).values("risk")[:1])
    rows = flags.filter(~Exists(under_way)).values("pk", "programme", "raised_at", figure=risk)
    episodes = [
        FlagEpisode(
            flag_id=row["pk"], term=term, programme=row["programme"], raised_at=row["raised_at"], risk=row["figure"]
        )
        for row in rows
    ]
    store_rows(episodes)


def record_state(flag: Flag, contacted: bool) -> None:
    """Enter in the flag's latest episode what an advisor has just done."""
    closed = flag.state not in Flag.UNCLOSED
    if not closed or not flag.episodes.exists():
        begin_episodes(Flag.objects.filter(pk=flag.pk))
    episode, now = flag.episodes.latest("pk"), timezone.now()
    if contacted:
        episode.contacted_at = episode.contacted_at or now
    if closed:
        episode.outcome = flag.outcome
        flag.episodes.filter(closed_at=None).update(closed_at=now)
    episode.save(update_fields=["contacted_at", "outcome"])


def add_missing_risks(run: Run) -> None:
    """An import raises a term's first flags before that term's run is published, so their risk comes later."""
    risk = risks().filter(student__flags=OuterRef("flag")).values("risk")[:1]
    waiting = FlagEpisode.objects.filter(term=run.term, risk=None, contacted_at=None, closed_at=None)
    waiting.filter(Exists(risk)).update(risk=Subquery(risk))


def episodes_of(flag: Flag) -> list[FlagEpisode]:
    """For showing. Their risk is left out where it has been turned off since."""
    episodes = list(flag.episodes.all())
    if Flag.objects.filter(risk_is_hidden(), pk=flag.pk).exists():
        for episode in episodes:
            episode.risk = None
    return episodes
