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


def qualifies(card: dict[str, Any], risk: pd.DataFrame) -> pd.Series:
    """Who would be flagged if there were room, given the risk model's card, and each `risk` and `first_reason`."""
    usual, first = card["usual_risk"], risk.first_reason
    stands_out = risk.risk >= max(LEAST_RISK, ODDS_RATIO * usual / (1 + (ODDS_RATIO - 1) * usual))
    excused = first.isin(["on_leave", "may_have_finished"])
    return stands_out & ~excused & ((first == "no_record") | card["flags_enrolled"])


def flag(state: State, risk: pd.DataFrame, options: Options) -> pd.Series:
    """Whom to flag, given everyone's `risk`, `programme` and the code of their `first_reason`.

    Those who have already stopped coming have the highest risks, and would take every flag from those who can still be
    reached. So they get their own part of a programme's flags, and beyond that only what the others leave.
    """
    if risk.empty:
        return pd.Series(False, risk.index)
    programmes, away = risk.programme, risk.first_reason == "no_record"
    share = programmes.map({name: options.for_programme(name).flag_share for name in programmes.unique()}).astype(float)

    def count(who: pd.Series) -> pd.Series:
        return who.groupby(programmes).transform("sum")

    def top(who: pd.Series, room: pd.Series) -> pd.Series:
        # Of students with equal risks either all fit or none, so that no id decides.
        return risk.risk.where(who).groupby(programmes).rank(method="max", ascending=False) <= room

    room = np.floor(share.groupby(programmes).transform("size") * share + 1e-9)
    stands_out = qualifies(state["card"], risk)
    stands_out &= (room > 0) | ((share > 0) & (risk.risk >= LONE_RISK))
    room = room.clip(lower=1)
    reserved = np.minimum(count(stands_out & away), np.floor(count(away) * share + 1e-9))
    enrolled = top(stands_out & ~away, room - reserved)
    return enrolled | top(stands_out & away, room - count(enrolled))
