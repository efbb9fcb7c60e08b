"""Which courses are alike, going by title, description and equivalents. It is all that is known of a new course."""

import re

import numpy as np
from scipy import sparse

from recommendations.engine.catalogue import Catalogue

MIN_SIMILARITY = 0.25
# A word in more courses than this says little, and would link all of them to each other.
MAX_COURSES_PER_WORD = 150
# Words are cut to this length, which joins most of their endings in any language.
STEM = 6


def similarity(catalogue: Catalogue) -> sparse.csr_array:
    """Courses × courses: the cosine of their TF-IDF vectors where it is high enough, and 1 for equivalents."""
    words: dict[str, int] = {}
    cells = [
        (course, words.setdefault(word[:STEM], len(words)), weight)
        for weight, texts in ((3, catalogue.titles), (1, catalogue.descriptions))
        for course, text in enumerate(texts)
        if text != catalogue.course_ids[course]
        for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", text[:2000].casefold()))
    ]
    course, word, weight = np.array(cells, int).reshape(-1, 3).T
    vectors = sparse.csr_array((weight.astype(float), (course, word)), (catalogue.size, len(words)))
    spread = np.bincount(vectors.indices, minlength=len(words))
    vectors.data *= np.log((len(np.unique(course)) + 1) / spread)[vectors.indices]
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
    vectors = vectors[:, spread <= MAX_COURSES_PER_WORD]
    alike = (vectors @ vectors.T).tocoo()
    # In 64ths, so that sums of them are exact in any order.
    values = (alike.data.round(9) * 64).round() / 64
    kept = (values >= MIN_SIMILARITY) & (alike.row != alike.col)
    shape = (catalogue.size, catalogue.size)
    found = sparse.csr_array((values[kept], (alike.row[kept], alike.col[kept])), shape)
    return found.maximum(catalogue.equivalence_matrix).astype(np.float32)
