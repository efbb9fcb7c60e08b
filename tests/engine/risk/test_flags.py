import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.options import Options
from recommendations.engine.risk.flags import flag


def flagged(risks, codes=None, programmes=None, usual=0.1, flags_enrolled=True, **options):
    """The positions of the flagged. `codes` has, by position, the first reason of those who are not enrolled."""
    reasons = [(codes or {}).get(n, "semester") for n in range(len(risks))]
    frame = pd.DataFrame({"risk": risks, "first_reason": reasons, "programme": programmes or "P"})
    state = {"card": {"usual_risk": usual, "flags_enrolled": flags_enrolled}}
    flags = flag(state, frame, Options(**options))
    return frame.index[flags].tolist()


def test_the_highest_tenth_and_no_more():
    assert flagged([n / 40 for n in range(39)]) == [36, 37, 38]


@pytest.mark.parametrize(("usual", "risk", "count"), [(0.1, 0.18, 0), (0.1, 0.19, 1), (0.01, 0.09, 0), (0.5, 0.6, 0)])
def test_nobody_is_flagged_to_fill_the_number(usual, risk, count):
    assert len(flagged([risk] + [0.01] * 49, usual=usual)) == count


def test_equal_risks_are_all_flagged_or_none():
    assert flagged([0.9, 0.8, 0.8] + [0.01] * 17) == [0]


def test_a_programme_has_its_own_share():
    risks, names = [0.5 + n / 100 for n in range(10)] * 3, [*"A" * 10, *"B" * 10, *"C" * 10]
    own = {"flag_share": 0.1, "programmes": {"B": {"flag_share": 0.3}, "C": {"flag_share": 0}}}
    frame = pd.DataFrame({"risk": risks, "first_reason": None, "programme": names})
    flags = flag({"card": {"usual_risk": 0.1, "flags_enrolled": True}}, frame, Options(**own))
    assert frame.index[flags].tolist() == [9, 17, 18, 19]


def test_a_tiny_programme_may_have_one_flag_for_a_high_risk():
    assert flagged([0.7, 0.6, 0.1]) == [0]
    assert flagged([0.4, 0.1, 0.1]) == []


def test_leave_and_a_likely_graduation_are_never_flagged():
    assert flagged([0.9, 0.9, 0.5] + [0.01] * 27, {0: "on_leave", 1: "may_have_finished"}) == [2]


def test_collapses_come_first_for_half_of_the_flags_whatever_their_figure():
    codes = dict.fromkeys(range(4), "collapse")
    assert flagged([0.05, 0.04, 0.03, 0.02, 0.9, 0.8, 0.7] + [0.01] * 33, codes) == [0, 1, 4, 5]
    assert flagged([0.05, 0.04, 0.03, 0.02] + [0.01] * 36, codes) == [0, 1, 2, 3]
    assert flagged([0.05, 0.01], {0: "collapse"}, flag_share=0) == []


def test_students_without_any_credit_get_their_part_and_no_more():
    none, codes = [0.99 - n / 100 for n in range(10)], dict.fromkeys(range(10), "no_credit")
    assert flagged([*none, 0.5, 0.4, 0.3] + [0.01] * 17, codes) == [9, 10, 11]


def test_those_already_gone_leave_flags_for_the_enrolled_and_take_what_is_left():
    gone, codes = [0.99 - n / 100 for n in range(10)], dict.fromkeys(range(10), "no_record")
    assert flagged([*gone, 0.5, 0.4, 0.3] + [0.01] * 17, codes) == [9, 10, 11]
    assert flagged([*gone, 0.5] + [0.01] * 19, codes) == [8, 9, 10]
    assert flagged([*gone, 0.5] + [0.01] * 19, codes, flags_enrolled=False) == [7, 8, 9]


@given(
    st.lists(
        st.tuples(
            st.floats(0, 1), st.sampled_from("AB"), st.sampled_from(["semester", "no_record", "no_credit", "collapse"])
        ),
        max_size=60,
    ),
    st.floats(0, 1),
)
def test_no_programme_exceeds_its_share_or_one_flag(rows, share):
    risks, programmes, codes = ([row[n] for row in rows] for n in range(3))
    chosen = [programmes[n] for n in flagged(risks, dict(enumerate(codes)), programmes, flag_share=share)]
    assert all(chosen.count(name) <= max(1, programmes.count(name) * share + 1e-9) for name in "AB")
