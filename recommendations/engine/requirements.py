"""Which courses would count towards a requirement that is still open."""

from typing import NamedTuple

import numpy as np

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.rows import WAIVERS
from recommendations.engine.vocabulary import WaiverKind


class OpenRequirements(NamedTuple):
    """Students × courses.

    `group` is the position in `names` of the open requirement that the course counts towards, or 0 for none.
    `required` marks the courses of a requirement that asks for all of them.
    """

    names: list[str]
    group: np.ndarray
    required: np.ndarray


def open_requirements(eligibility: Eligibility) -> OpenRequirements:
    """Courses in progress or registered count as passed. Each course fills the first requirement that still needs it."""
    history, catalogue = eligibility.history, eligibility.catalogue
    waivers = history.waivers
    earned = eligibility.done | eligibility.taking | eligibility.registered
    swap = (waivers.kind == WAIVERS.index(WaiverKind.SUBSTITUTE)) & (waivers.replaces >= 0)
    swap &= earned[waivers.student, waivers.course]
    earned[waivers.student[swap], waivers.replaces[swap]] = True
    # A course that is done by a waiver of kind `met` closes its own requirement, and brings no credits.
    paying = earned.copy(order="K")
    met = waivers.kind == WAIVERS.index(WaiverKind.MET)
    paying[waivers.student[met], waivers.course[met]] = eligibility.passed[waivers.student[met], waivers.course[met]]

    names = {"": 0}
    group, required = np.zeros(earned.shape, np.int16), np.zeros(earned.shape, bool)
    for versions in history.versions.T[::-1]:
        for version in np.unique(versions[versions > 0]):
            students = np.flatnonzero(versions == version)
            unused, named = paying[students], np.zeros((len(students), catalogue.size), np.int16)
            for requirement in catalogue.curricula.versions[version].groups:
                courses = requirement.courses
                cells = np.ix_(students, courses)
                wanted = ~earned[cells] & ~eligibility.elsewhere[cells]
                if requirement.credits is None:
                    required[cells] |= wanted
                    unused[:, courses] = False
                else:
                    credits = unused[:, courses] * catalogue.credits[courses]
                    unused[:, courses] &= credits.cumsum(1) - credits >= requirement.credits
                    wanted &= (credits.sum(1) < requirement.credits)[:, None]
                code = names.setdefault(requirement.name, len(names))
                named[:, courses] = np.where(wanted & (named[:, courses] == 0), code, named[:, courses])
            group[students] = np.where(named > 0, named, group[students])
    return OpenRequirements(list(names), group, required)
