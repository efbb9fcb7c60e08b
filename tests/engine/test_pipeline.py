import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from recommendations.demo.synthetic import simulate
from recommendations.engine import pipeline, side_by_side, storage
from recommendations.engine.errors import InputError
from recommendations.engine.options import Options
from recommendations.engine.output import write_advice
from recommendations.engine.pipeline import Models, advise, advise_students, finish, parts, prepare, train_part
from recommendations.engine.scale import GradeScale
from recommendations.engine.tables import COLUMNS, Tables
from tests.support.university import make_tables

TABLES = simulate(300, seed=5, years=4).tables()
TERM, OPTIONS = TABLES.next_term(), Options()


@pytest.fixture(scope="module")
def advice():
    return advise(TABLES)


@pytest.fixture(scope="module")
def models():
    return Models({part: train_part(part, prepare(TABLES, TERM), OPTIONS) for part in parts(OPTIONS)})


def rebuilt(tables, institution=None, **frames):
    return Tables.build(institution or tables.institution, {name: getattr(tables, name) for name in COLUMNS} | frames)


def assert_same(left, right, without=()):
    assert_frame_equal(left.students, right.students)
    assert_frame_equal(
        left.courses.drop(columns=list(without)), right.courses.drop(columns=list(without)), check_exact=True
    )
    assert (left.risk is None) == (right.risk is None)
    if left.risk is not None:
        assert_frame_equal(*(side.risk[["student_id", "risk", "flagged"]] for side in (left, right)))


def test_the_ranker_beats_popularity_and_who_has_courses_left_has_a_set(advice):
    check = advice.card["ranker"]["check"]
    assert (advice.card["method_used"], check["by"], check["term"]) == ("ranker", "term", "Spring 2026")
    assert check["recall"] > check["baseline_recall"]
    assert advice.courses[advice.courses.counts].groupby("student_id").in_set.any().mean() > 0.98
    assert advice.courses["rank"][advice.courses.in_set].max() <= 20
    assert 1 in set(advice.students.semester)
    json.dumps(advice.card, allow_nan=False)


def test_steps_give_the_same_however_students_are_split(advice, models):
    ids = np.random.default_rng(0).permutation(TABLES.students.student_id.tolist()).tolist()
    blocks = [advise_students(models, TABLES.of_students(some), OPTIONS) for some in ([], ids[:1], ids[1:90], ids[90:])]
    stepwise = finish(models, blocks, OPTIONS)
    assert_same(stepwise, advice)
    assert (stepwise.card, stepwise.messages) == (advice.card, advice.messages)


def test_the_number_of_threads_changes_nothing(advice, monkeypatch):
    for module in (pipeline, side_by_side):
        monkeypatch.setattr(module, "THREADS", 1)
    assert_same(advise(TABLES), advice)


def test_a_refresh_sees_a_waiver_and_survives_a_changed_catalogue(advice, models):
    student_id, course_id = advice.courses[["student_id", "course_id"]].iloc[0]
    changed = rebuilt(
        TABLES.of_students([student_id]),
        waivers=pd.DataFrame({"student_id": [student_id], "course_id": course_id, "kind": "met"}),
        courses=pd.concat([TABLES.courses, pd.DataFrame({"course_id": ["0 first"], "department": "0 new"})]),
    )
    before = advice.courses.course_id[advice.courses.student_id == student_id].tolist()
    after = advise_students(models, changed, OPTIONS).courses.course_id.tolist()
    assert course_id not in after
    assert before[1] in after


def test_records_from_the_advised_term_on_change_nothing():
    term, records = "Spring 2026", TABLES.records
    late = records.term.map(TABLES.calendar.position) >= TABLES.calendar.position[term]
    scrambled = records[late].assign(course_id="X" + records.course_id[late], grade="1", status="failed")
    expected = advise(TABLES, term)
    for changed in (records[~late], pd.concat([records[~late], scrambled])):
        assert_same(advise(rebuilt(TABLES, records=changed), term), expected)


def test_shuffled_rows_and_other_ids_change_nothing(advice):
    random = np.random.default_rng(1)
    students, courses, programmes = (
        {name: f"{prefix}{number}" for name, number in zip(names, random.permutation(len(names)), strict=True)}
        for prefix, names in (
            ("s", TABLES.students.student_id),
            ("c", TABLES.courses.course_id),
            ("p", TABLES.students.programme.unique()),
        )
    )
    names = {"student_id": students, "course_id": courses, "programme": programmes}
    frames = {}
    for name in COLUMNS:
        frame = getattr(TABLES, name).sample(frac=1, random_state=2)
        frames[name] = frame.assign(**{column: frame[column].map(names[column]) for column in names if column in frame})
    for column in ("prerequisites", "corequisites", "equivalents"):
        frames["courses"][column] = frames["courses"][column].str.replace(
            r"[^\s()]+", lambda word: courses.get(word[0], word[0]), regex=True
        )
    renamed = advise(rebuilt(TABLES, **frames)).courses
    expected = advice.courses.assign(
        student_id=advice.courses.student_id.map(students), course_id=advice.courses.course_id.map(courses)
    )
    untied = expected[~expected.duplicated(["student_id", "score"], keep=False) & (expected["rank"] <= 20)]
    both = untied.merge(renamed, on=["student_id", "course_id"], how="left")
    assert len(both) > 1000
    for column in ("score", "rank", "in_set", "peers_passed"):
        assert both[f"{column}_x"].tolist() == both[f"{column}_y"].tolist()
    np.testing.assert_allclose(both.pass_probability_x, both.pass_probability_y, atol=2e-4)


def test_a_mirrored_scale_mirrors_only_the_expected_grade(advice):
    scale, grade = TABLES.institution.scale, pd.to_numeric(TABLES.records.grade, errors="coerce")
    total = scale.best + scale.worst
    mirrored = advise(
        rebuilt(
            TABLES,
            replace(TABLES.institution, scale=GradeScale(scale.worst, scale.best, total - scale.passing)),
            records=TABLES.records.assign(grade=(total - grade).round(6).astype(str)),
        )
    )
    assert_same(mirrored, advice, without=["expected_grade"])
    np.testing.assert_allclose(total - mirrored.courses.expected_grade, advice.courses.expected_grade, atol=2e-3)


def test_who_opts_out_of_training_leaves_no_trace_and_still_gets_advice():
    out = TABLES.students.index % 4 == 0
    opted = advise(replace(TABLES, students=TABLES.students.assign(no_training=out, no_risk=out)))
    absent = advise(TABLES.of_students(TABLES.students.student_id[~out].tolist()))
    others = opted.courses.student_id.isin(absent.students.student_id)
    assert_frame_equal(opted.courses[others].reset_index(drop=True), absent.courses, check_exact=True)
    assert not others.all()
    assert opted.risk is None or not opted.risk.student_id.isin(TABLES.students.student_id[out]).any()


def test_a_programme_has_its_own_options(advice):
    programme = advice.students.programme.iloc[0]
    own = {"method": "popular", "max_credits": 10, "risk": False}
    mixed, alone = advise(TABLES, options=Options(programmes={programme: own})), advise(TABLES, options=Options(**own))
    ids = advice.students.student_id[advice.students.programme == programme]
    for inside, expected in ((True, alone), (False, advice)):
        assert_frame_equal(
            *(a.courses[a.courses.student_id.isin(ids) == inside].reset_index(drop=True) for a in (mixed, expected))
        )
    assert set(mixed.students.credit_limit[mixed.students.programme == programme]) == {10}
    assert alone.risk is None
    assert mixed.risk is None or not mixed.risk.student_id.isin(ids).any()


def test_without_a_stated_limit_it_is_a_high_real_load():
    loads = [2] * 8 + [3] * 3 + [9]
    records = [(f"S{s}", "2023.1", f"C{c}", "passed") for s, load in enumerate(loads) for c in range(load)]
    tables = make_tables(records=pd.DataFrame(records, columns=["student_id", "term", "course_id", "status"]))
    students = advise(tables).students
    assert (set(students.credit_limit), set(students.limit_stated)) == ({3}, {False})


def test_unknown_methods_and_stale_models_are_refused(monkeypatch):
    with pytest.raises(InputError, match="no method “best”"):
        advise(TABLES, options=Options(method="best"))
    stored = storage.dump({"a": np.arange(3)})
    for damaged in (b"", b"text", stored[:-30]):
        with pytest.raises(storage.StaleModelError):
            storage.load(damaged)
    monkeypatch.setattr(storage, "MODEL_VERSION", storage.MODEL_VERSION + 1)
    with pytest.raises(storage.StaleModelError, match="another version"):
        storage.load(stored)


def test_files_list_twenty_and_leave_no_stale_risk(advice, tmp_path):
    (tmp_path / "risk.csv").write_text("old")
    write_advice(replace(advice, risk=None), TABLES, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["demand.csv", "recommendations.csv"]
    written = pd.read_csv(tmp_path / "recommendations.csv", dtype={"student_id": str})
    assert " ".join(written) == "student_id course_id rank in_set pass_probability expected_grade reason"
    listed = advice.courses[advice.courses["rank"] <= 20].reset_index(drop=True)
    assert_frame_equal(written.iloc[:, :-1], listed[written.columns[:-1]], check_dtype=False)
    assert (written.reason.str.contains("taking now") == (listed.depends_on != "")).all()
    with pytest.raises(InputError, match="Cannot write"):
        write_advice(advice, TABLES, tmp_path / "recommendations.csv")


def test_an_id_that_looks_like_a_formula_stays_text(tmp_path):
    tables = make_tables(records="student_id,term,course_id,status\n=1+1,2023.1,@A,failed")
    write_advice(advise(tables), tables, tmp_path)
    assert pd.read_csv(tmp_path / "recommendations.csv").iloc[0, :2].tolist() == ["'=1+1", "'@A"]
