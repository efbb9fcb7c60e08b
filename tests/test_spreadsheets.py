import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.spreadsheets import escape, unescape


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "＝1"])
def test_a_formula_stays_text(text):
    assert escape(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "A-", "-3", "-0.5", "'t Hooft", "a=b"])
def test_other_text_is_left_alone(text):
    assert escape(text) == unescape(text) == text


@given(st.text("'=+-@ \t1a.", max_size=6))
def test_escaping_can_be_undone(text):
    assert unescape(escape(text)) == text
