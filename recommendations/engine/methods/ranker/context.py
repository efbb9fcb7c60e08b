"""Further features, which mostly help with electives: a course's surroundings, and how a student chooses."""

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import firsts, running_total
from recommendations.engine.eligibility import Eligibility

Columns = dict[str, np.ndarray]


def context(
    eligibility: Eligibility,
    similarity: sparse.csr_array,
    share: np.ndarray,
    programme: np.ndarray,
    planned: np.ndarray,
    students: np.ndarray,
    courses: np.ndarray,
) -> Columns:
    """`share` is programmes × courses, `programme` each student's row of it, and `planned` students × courses."""
    history, catalogue, records = eligibility.history, eligibility.catalogue, eligibility.history.records
    size, circuit, department = catalogue.size, catalogue.prerequisite_circuit, catalogue.department
    inside = circuit.leaves < size
    needs = _links(circuit.owners[inside], circuit.leaves[inside], size)
    equivalents = catalogue.equivalence_matrix
    share, offered = exact(share), (eligibility.availability > 0).astype(float)
    needed_share = np.zeros(share.T.shape)
    np.maximum.at(needed_share, circuit.owners[inside], share.T[circuit.leaves[inside]])

    latest = records.attended & (records.term == history.last_term[records.student])
    # Outside the study plan, a record shows the student's own choice.
    chosen = records.attended & ~planned[records.student, records.course]
    load, choices = history.total(latest), history.total(chosen)
    departments = sparse.csr_array((np.ones(size, np.float32), (np.arange(size), department)))

    def near(which: np.ndarray, links: sparse.csr_array, columns: np.ndarray = courses) -> np.ndarray:
        return (history.matrix(which) @ links).toarray()[students, columns]

    return {
        "prerequisites": needs.sum(axis=1)[courses],
        "prerequisite_share": needed_share[courses, programme[students]],
        "equivalents": equivalents.sum(axis=1)[courses],
        "equivalents_offered": (equivalents @ offered)[courses],
        "equivalent_share": (share @ equivalents)[programme[students], courses],
        "equivalent_tried": near(records.attended, equivalents),
        "department_offers": np.bincount(department, offered)[department[courses]],
        "choices": choices[students],
        "choosing": (history.total(chosen & latest) / (load + 0.5))[students],
        "mainstream": (history.total(latest * share[programme[records.student], records.course]) / load.clip(1))[
            students
        ],
        "usual_load": (history.total(records.attended) / history.semester)[students],
        "alike_latest": near(latest, similarity),
        "alike_failed": near(records.failed, similarity),
        "alike_chosen": near(chosen, similarity),
        "department_chosen": near(chosen, departments, department[courses]) / (choices[students] + 1),
        "same_prerequisites": ((history.matrix(latest) @ needs) @ needs.T).toarray()[students, courses]
        / needs.sum(axis=1).clip(1)[courses],
    }


def competition(columns: Columns, students: np.ndarray, count: int) -> Columns:
    """How much else the student is likely to take. Candidates come in the order of `prior`."""
    uptake, ridge = (exact(np.nan_to_num(columns[name]).clip(0)) for name in ("wide_uptake", "ridge"))
    opens = firsts(students, columns["prior"])
    return {
        "uptake_total": np.bincount(students, uptake, count)[students],
        "uptake_ahead": (running_total(uptake, firsts(students)) - uptake)[opens][np.cumsum(opens) - 1],
        "ridge_of_all": ridge / (np.bincount(students, ridge, count)[students] + 0.1),
        "due_open": np.bincount(students, columns["plan_late"] >= 0, count)[students],
    }


def exact(values: np.ndarray) -> np.ndarray:
    """Rounded to 1024ths. Their sums are exact, so they do not depend on the order of the course ids."""
    return (values.astype(float) * 1024).round() / 1024


def _links(rows: np.ndarray, columns: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (size, size)).sign()
