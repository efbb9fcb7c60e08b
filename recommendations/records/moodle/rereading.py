"""Chooses the offerings that a sync reads. Moodle cannot be asked what has changed, and reading everything takes hours."""

from collections.abc import Sequence
from datetime import timedelta

from recommendations.records.moodle.accounts import AccountLinks
from recommendations.records.moodle.models import Site
from recommendations.records.moodle.offerings import MoodleOffering, settled_records

# Teachers correct grades for a while. Offerings that ended less than this long ago take turns, so many a day.
RECENT = timedelta(days=365)
TURNS_A_DAY = 200
# So many offerings that the role could not read in full are tried each time, to see whether it has been put right.
ROLE_PROBES = 3


def due(offerings: Sequence[MoodleOffering], site: Site, links: AccountLinks, settings: object) -> list[MoodleOffering]:
    """All that run, the finished ones that have a reason to be read again, and those whose turn it is."""
    settled = settled_records() if any(each.previous and each.previous.final for each in offerings) else {}

    def has_reason(offering: MoodleOffering) -> bool:
        last = offering.previous
        return (
            last is None
            or not last.final
            or offering.is_outdated(settings)
            or (last.recheck_at is not None and last.recheck_at < offering.now)
            or settled.get((offering.course_id, offering.term), 0) < last.settled_records
            or links.knows_any(last.unlinked_keys)
        )

    chosen: list[MoodleOffering] = []
    others: list[MoodleOffering] = []
    for offering in offerings:
        (chosen if has_reason(offering) else others).append(offering)
    others.sort(key=lambda offering: offering.previous.read_at if offering.previous else offering.now)
    turns = [offering for offering in others if _is_recent(offering)][: TURNS_A_DAY * (site.every_hours or 24) // 24]
    probes = [offering for offering in others if offering.role_was_too_narrow and offering not in turns]
    return chosen + turns + probes[:ROLE_PROBES]


def by_priority(offering: MoodleOffering) -> tuple[bool, float]:
    """Running courses come first, and among them those whose completion has waited longest."""
    return offering.finished, offering.completion_read_at.timestamp() if offering.completion_read_at else 0


def _is_recent(offering: MoodleOffering) -> bool:
    last_known = offering.ends_at or offering.starts_at
    return last_known is not None and last_known + RECENT > offering.now
