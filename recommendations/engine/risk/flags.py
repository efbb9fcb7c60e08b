"""Whom to flag: as many as advisors can handle at most, and only those whose risk stands out."""

from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.options import Options
from recommendations.engine.storage import State

# A flag needs this many times the usual odds of leaving, and at least this risk.
ODDS_RATIO, LEAST_RISK = 2, 0.1
# A programme so small that its share is less than one student may still have one flag, from this risk on.
LONE_RISK = 0.5
# Collapses come first for this share of the flags. For the rest they compete by their risk.
COLLAPSE_SHARE = 0.5


def qualifies(card: dict[str, Any], risk: pd.DataFrame) -> pd.Series:
    """Who would be flagged if there were room, given the risk model's card, and each `risk` and `first_reason`."""
    usual, first = card["usual_risk"], risk.first_reason
    stands_out = risk.risk >= max(LEAST_RISK, ODDS_RATIO * usual / (1 + (ODDS_RATIO - 1) * usual))
    excused = first.isin(["on_leave", "may_have_finished"])
    return (first == "collapse") | (stands_out & ~excused & ((first == "no_record") | card["flags_enrolled"]))


def flag(state: State, risk: pd.DataFrame, options: Options) -> pd.Series:
    """Whom to flag, given everyone's `risk`, `programme` and the code of their `first_reason`.

    A good student whose term has collapsed comes first, since the good record keeps their figure low. Those who have
    stopped coming, or have never passed a course, have the highest risks and would take every flag from those who can
    still be helped. So they get their own part of a programme's flags, and beyond that only what the others leave.
    """
    if risk.empty:
        return pd.Series(False, risk.index)
    programmes = risk.programme
    away, no_credit, collapsed = (risk.first_reason == code for code in ("no_record", "no_credit", "collapse"))
    share = programmes.map({name: options.for_programme(name).flag_share for name in programmes.unique()}).astype(float)

    def count(who: pd.Series) -> pd.Series:
        return who.groupby(programmes).transform("sum")

    def best(who: pd.Series, room: pd.Series, lowest: bool = False) -> pd.Series:
        # Of students with equal risks either all fit or none, so that no id decides.
        return risk.risk.where(who).groupby(programmes).rank(method="max", ascending=lowest) <= room

    def part(who: pd.Series) -> pd.Series:
        return np.floor(count(who) * share + 1e-9)

    room = part(pd.Series(True, risk.index))
    wanted = qualifies(state["card"], risk) & ((room > 0) | collapsed | (risk.risk >= LONE_RISK))
    room = room.clip(lower=1) * (share > 0)

    flagged = pd.Series(False, risk.index)
    for group in (away, no_credit):
        # Among these, the lowest risk marks the student who is likeliest to be won back.
        flagged |= best(wanted & group, part(group), lowest=True)
    flagged |= best(collapsed, np.ceil((room - count(flagged)) * COLLAPSE_SHARE))
    flagged |= best(wanted & ~flagged & ~away & ~no_credit, room - count(flagged))
    return flagged | best(wanted & ~flagged & (away | no_credit), room - count(flagged), lowest=True)
