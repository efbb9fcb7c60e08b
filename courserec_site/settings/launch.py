"""Launches and their cookies."""

from courserec_site.settings.environment import PUBLIC_URL

# Given a request and its verified `lti.messages.Launch`, opens the session and returns the response.
LTI_OPEN_SESSION = "recommendations.advising.people.launching.open_session"
# Ends the request's session, unless it is that of the person in the `Launch` that may be given.
LTI_END_SESSION = "recommendations.advising.people.launching.end_session"
# The activities that a teacher can add, as a list of `lti.deep_linking.Activity`.
LTI_ACTIVITIES = "recommendations.advising.people.launching.ACTIVITIES"
# The sync and Moodle's downloads must agree with launches about who is who, and cannot import the layer that knows.
MOODLE_STAFF_LINKS = "recommendations.advising.people.automatic_links.staff_links"
MOODLE_OTHER_SITES = "recommendations.advising.people.sites.other_sites"

# Browsers take a `__Host-` cookie from this host alone, so a neighbour in the university's domain cannot plant one.
LTI_COOKIE_PREFIX = "__Host-courserec_" if PUBLIC_URL.startswith("https://") else "courserec_"

CSRF_FAILURE_VIEW = "recommendations.advising.people.views.form_refused"
MESSAGE_STORAGE = "recommendations.advising.people.message_storage.MessageStorage"
