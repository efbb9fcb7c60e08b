"""The one scale that orders an advisor's queue, from 0 to about 100. The higher comes first.

From `HIGH` on, someone is waiting or the student may soon be barred. From `MEDIUM` on, there is a reason to talk this
term. Below that lie early signs, of which one sync or import can raise thousands.
"""

HIGH, MEDIUM = 70, 50

# Work that someone is waiting for. It gains a point a day, up to `MOST_AGEING`.
WAITING = {"mail": 80, "due_flag": 74, "note": 74, "question": 72, "plan": 60}
MOST_AGEING = 20
# Added in the queue to a flag that has worsened.
WORSENED_BONUS = 10

REFERRAL, RAISED_BY_ADVISOR, NOT_REGISTERED = 75, 70, 62
# Flags about academic standing, by the code of the reason.
STANDING = {
    "barred_by_attempts": 85,
    "deadline_missed": 85,
    "no_attempts": 85,
    "barring_attempt_running": 82,
    "barring_attempt": 76,
    "deadline_near": 76,
    "last_attempt_running": 72,
    "probation": 64,
    "last_attempt": 58,
    "near_probation": 35,
}


def of_risk(risk: float, all_but_gone: bool, collapsed: bool) -> float:
    """Students who can still be helped come before those who have all but gone, however high their risk is."""
    if all_but_gone:
        return MEDIUM + 5 * risk
    return max(MEDIUM + 40 * risk, 80 if collapsed else 0)


def of_moodle_sign(signs: int, strength: float) -> float:
    """`signs` counts the student's flags from Moodle, and `strength`, from 0 to 1, is this one's. It stays below `MEDIUM`."""
    return 40 + min(signs, 8) + strength


def of_lag(semesters: float) -> float:
    """For being so many semesters behind the study plan."""
    return 30 + 2 * min(semesters, 5)
