"""Suggests equivalents for courses that seem to have been given a new id."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import permutations

import pandas as pd

from courserec_common.spelling import fold
from recommendations.records.files.cells import fold_name
from recommendations.records.files.problems import quoted

# A title that more courses share, such as "Special Topics", does not tell one course.
_MOST_NAMESAKES = 4
# Namesakes that have run side by side for longer, and still do, are two courses.
_MOST_TERMS_TOGETHER = 3


def namesakes(courses: pd.DataFrame, related: Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    """By title, the courses that share it, unless rules link them all. `related` has what each course's rules name."""
    by_title, titles = defaultdict(list), {}
    for course_id, title in zip(courses.course_id, courses.title.astype("str").fillna(""), strict=True):
        if key := fold_name(fold(title)):
            by_title[key].append(course_id)
            titles[key] = title
    return {
        titles[key]: ids
        for key, ids in by_title.items()
        if 1 < len(ids) <= _MOST_NAMESAKES and not all(_is_linked(course_id, ids, related) for course_id in ids)
    }


def suggestions(
    groups: Mapping[str, list[str]], related: Mapping[str, Collection[str]], taught: Mapping[str, Collection[int]]
) -> Iterator[str]:
    """A pair of namesakes of which one took over from the other. `taught` has the positions of each course's terms."""
    for title, ids in groups.items():
        for old, new in permutations(ids, 2):
            if (
                taught.get(old)
                and _takes_over(taught.get(new, ()), taught[old])
                and not _is_linked(new, [old], related)
            ):
                yield f"{old} for {new} ({quoted(title)})"


def _takes_over(new: Collection[int], old: Collection[int]) -> bool:
    """Old and new ids often run side by side for a while. A course that has not been taught yet is the newest."""
    if not new:
        return True
    has_ended, overlap = max(old) < max(new) - 1, max(old) - min(new)
    return min(new) > min(old) and max(new) >= max(old) and (has_ended or overlap <= _MOST_TERMS_TOGETHER)


def _is_linked(course_id: str, others: Collection[str], related: Mapping[str, Collection[str]]) -> bool:
    return any(other in related.get(course_id, ()) or course_id in related.get(other, ()) for other in others)
