"""What is stored of an entry cohort. The programme page and the dean's report both count from this."""

from typing import TypedDict


class Cohort(TypedDict):
    """Those who entered their main programme in the term `cohort`, which has the place `order` in the calendar.

    A cohort may be too small to show. Whatever shows one checks its `students` first.
    """

    cohort: str
    order: int
    students: int
    # How many were still on record, or had graduated, one, two and more semesters on.
    stayed: list[int]
    # The regular terms, from that of entry on, whose results are out.
    semesters_over: int
    # The length of the cohort's study plan, or 0 without one.
    plan_semesters: int
    # At each index, how many graduated after that many regular terms. Breaks count.
    graduates: list[int]
