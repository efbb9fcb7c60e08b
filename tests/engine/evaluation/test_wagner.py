import numpy as np

from recommendations.demo.synthetic import generate
from recommendations.engine.evaluation.wagner import Study, assumed_grades, within_fences
from recommendations.engine.history import History


def test_the_interquartile_rule():
    # The quartiles are 10 and 12, so the fences are 7 and 15.
    assert within_fences(np.array([6, 7, 10, 10, 11, 12, 12, 15, 16])).tolist() == [False, *[True] * 7, False]


def test_assumed_grades():
    # Recommended and passed, recommended and failed, recommended and not taken, passed but not recommended.
    sets, real = np.array([[True, True, True, False]]), np.array([[1.3, 5, 7, 2]])
    assert assumed_grades(sets, real, np.array([3.0]), np.array([2.0, 2, 1, 2])).tolist() == [[1.3, 2.5, 2, 7]]


def test_the_study_keeps_whole_histories_with_an_outcome():
    history = History.of(generate(400), "Spring 2027")
    study = Study(history)
    assert set(study.outcomes(study.students)) == {"graduated", "left"}
    assert not (history.current | history.truncated | (history.semester < 4))[study.students].any()
    assert len(study.learn_without(study.students)["programme"]) == (history.last_term >= 0).sum() - len(study.students)
