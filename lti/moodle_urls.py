"""The addresses of an activity in Moodle, by its course module id."""

import re

from lti.models import MOODLE_ENDPOINTS, Platform


def activity_id_in(platform: Platform, message_hint: str) -> int | None:
    """Moodle's message hint names the activity that is being opened. Other platforms' hints are opaque."""
    found = re.search(r'"cmid":\s*"?([1-9]\d{0,17})\b', message_hint, re.ASCII)
    is_moodle = platform.auth_url == platform.issuer + MOODLE_ENDPOINTS["auth_url"]
    return int(found[1]) if found and is_moodle else None


def activity_url(issuer: str, activity_id: int) -> str:
    """Moodle's page around the frame. It asks for a sign-in if need be."""
    return f"{issuer}/mod/lti/view.php?id={activity_id}"


def launch_url(issuer: str, activity_id: int) -> str:
    """The page that Moodle's frame loads. It starts a new launch in whichever window or frame opens it."""
    return f"{issuer}/mod/lti/launch.php?id={activity_id}"
