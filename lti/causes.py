"""Why a launch is refused, in the words that the person sees."""

from enum import Enum
from typing import Any

from django.utils.translation import gettext, gettext_noop


class Cause(Enum):
    NOT_A_LAUNCH = gettext_noop("This address only works when Moodle opens it.")
    BAD_LOGIN = gettext_noop("Moodle's login request has no usable “%(name)s”.")
    TOO_LARGE = gettext_noop("The launch is too large.")
    TOO_MANY = gettext_noop("There have been too many attempts. Wait a minute before you try again.")
    UNKNOWN_SITE = gettext_noop("This Moodle site is not registered with Courserec.")
    UNKNOWN_CLIENT = gettext_noop("This Moodle site is registered, but not with this client ID.")
    SWITCHED_OFF = gettext_noop("Courserec is switched off for this Moodle site.")
    FOREIGN_TARGET = gettext_noop("The launch's target address (target_link_uri) is not part of Courserec.")
    FOREIGN_RETURN = gettext_noop("The address to return to is not part of this Moodle site.")
    PLATFORM_ERROR = gettext_noop("Moodle could not sign you in. You may have been logged out there.")
    UNKNOWN_STATE = gettext_noop("Courserec did not start this launch: its state is unknown.")
    REPLAYED = gettext_noop("This launch has already been used.")
    STALE_LOGIN = gettext_noop("Too much time has passed since this launch began.")
    NO_COOKIES = gettext_noop("Your browser does not let Courserec keep its cookie here.")
    OTHER_BROWSER = gettext_noop("This launch was started in another browser or window.")
    MALFORMED = gettext_noop("The launch has no readable token.")
    UNSIGNED = gettext_noop("The launch is not signed.")
    ALGORITHM = gettext_noop("The launch is signed with an algorithm other than RS256.")
    KEYS_UNAVAILABLE = gettext_noop("Courserec could not fetch Moodle's public keys.")
    UNKNOWN_KEY = gettext_noop("The launch is signed with a key that this Moodle site does not publish.")
    SIGNATURE = gettext_noop("The launch's signature is not valid.")
    MISSING_CLAIM = gettext_noop("The launch has no usable “%(name)s” claim.")
    ISSUER = gettext_noop("The launch's issuer is not the site that began it.")
    AUDIENCE = gettext_noop("The launch's audience is another tool.")
    AUTHORISED_PARTY = gettext_noop("The launch's authorised party (azp) is not Courserec.")
    EXPIRED = gettext_noop("The launch has expired. If this keeps happening, a server's clock is wrong.")
    CLOCK = gettext_noop(
        "Moodle's clock is about %(minutes)s min (%(seconds)s seconds) ahead of Courserec's. One of them must be set right."
    )
    NONCE = gettext_noop("The launch's nonce does not belong to this login.")
    DEPLOYMENT = gettext_noop("This deployment of the tool is not registered with Courserec.")
    VERSION = gettext_noop("The launch is not of LTI version 1.3.0.")
    MESSAGE_TYPE = gettext_noop("Courserec does not support this message type.")
    NO_LINKS_ACCEPTED = gettext_noop("Moodle does not accept an activity in this place.")
    INVITATION = gettext_noop("This invitation is unknown, used or expired. Make a new one in Courserec's admin.")
    NOT_INVITED = gettext_noop("This invitation was made for another Moodle address.")
    CONFIGURATION = gettext_noop("The first step failed, reading Moodle's configuration: %(problem)s")
    REGISTRATION = gettext_noop("The second step failed, sending the registration request to Moodle: %(problem)s")


class Refused(Exception):
    """`detail` is for the launch log alone. `restart_url` starts the launch again in a window of its own."""

    def __init__(self, cause: Cause, detail: str = "", restart_url: str = "", **values: Any) -> None:
        super().__init__(cause.name)
        self.cause, self.detail, self.restart_url, self.values = cause, detail, restart_url, values

    @property
    def message(self) -> str:
        return gettext(self.cause.value) % self.values
