import json
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from markupsafe import escape

from recommendations.demo.synthetic import generate
from recommendations.engine.errors import InputError
from recommendations.engine.evaluation.backtest import backtest
from recommendations.engine.evaluation.past import Hindsight, PastTerm, View
from recommendations.engine.evaluation.replay import BY_PROGRAMME
from recommendations.engine.evaluation.report import LABELS, percent, render, verdict
from recommendations.engine.options import Options
from recommendations.engine.papers import classifiers
from recommendations.records.files import read_tables
from tests.support.cohorts import cohorts
from tests.support.installation import ROOT
from tests.support.totals import with_totals
from tests.support.university import make_tables

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module", autouse=True)
def _fewer_classifiers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classifiers, "MINIMUM_COUNTS", (9,))
        yield


@pytest.fixture(scope="module")
def figures():
    tables = generate(600, seed=1, programmes=2)
    club = pd.Series(HOSTILE, tables.students.index).mask(tables.students.index.isin(range(400, 409)), "knitting")
    return backtest(replace(tables, students=tables.students.assign(audit_club=club)), ["Fall 2025"])


def test_every_method_is_scored_in_both_views(figures):
    json.dumps(figures, allow_nan=False)
    assert list(figures["views"]) == ["in_progress", "grades_known"]
    for view in figures["views"].values():
        recall = {name: own["overall"]["recall"] for name, own in view["methods"].items()}
        assert set(recall) == LABELS.keys() - {BY_PROGRAMME}
        assert all(figure["low"] < figure["value"] < figure["high"] for figure in recall.values())
        assert recall["random"]["high"] < min(recall[name]["low"] for name in ("ranker", "hybrid", "neighbours"))
        assert not any(own["already_passed"] for own in view["methods"].values())


def test_predictions_are_compared_with_the_plain_biases(figures):
    overall = figures["views"]["grades_known"]["predictions"]["overall"]
    assert overall["plain_pass_auc"]["low"] > 0.5
    assert overall["plain_grade_rmse"]["value"] == pytest.approx(overall["grade_rmse"]["value"], rel=0.2)
    assert overall["plain_grade_rmse"] != overall["grade_rmse"]


def test_the_weight_grid_agrees_with_the_methods_at_its_points(figures):
    grid = {tuple(mix["weights"]): mix["recall"] for mix in figures["weight_grid"]}
    assert len(grid) == 231
    for weights, name in {
        (0.4, 0.45, 0.15): "hybrid",
        (1, 0, 0): "interest",
        (0, 1, 0): "timing",
        (0, 0, 1): "grade",
    }.items():
        scored = figures["views"]["grades_known"]["methods"][name]["overall"]["recall"]["value"]
        assert grid[weights] == pytest.approx(scored, abs=0.003)


def test_wagners_tables(figures):
    wagner = figures["wagner"]
    f1 = {
        row["outcome"]: row["f1"]["value"]
        for row in wagner["sets"]
        if (row["semester"], row["pool"]) == (2, "graduates")
    }
    assert f1["graduated"] > f1["left"] > 0
    assert len(wagner["classifiers"]) == 2 * 6 * 3
    assert wagner["trained_on"] == round(0.8 * (wagner["trained_on"] + wagner["tested_on"]))
    assert {(row["semester"], row["outcome"]) for row in wagner["scenario"]} >= {(2, "all"), (3, "all")}


def test_a_small_group_is_hidden_even_by_name(figures):
    club = figures["views"]["grades_known"]["fairness"]["club"]
    assert (list(club["groups"]), club["hidden"]) == ([HOSTILE], 1)
    assert "knitting" not in json.dumps(figures)
    assert "S000" not in json.dumps(figures)


def test_the_report_stands_alone_and_is_accessible(figures, new_page):
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(render(figures))
    assert not requests
    assert page.locator("script").count() == 0
    assert HOSTILE in page.inner_text("main")
    assert page.inner_text(".verdict").startswith("These records are synthetic.")
    assert page.locator("svg[role=img]").count() >= 9
    assert not Axe().run(page).response["violations"]


def test_a_view_without_a_risk_gets_no_empty_plots_or_tables(figures):
    assert render(figures).count("Leavers missed") == 2
    figures = deepcopy(figures)
    figures["views"]["in_progress"]["risk"]["overall"]["left"] = None
    section = render(figures).split('id="risk"')[1].split('id="fairness"')[0]
    assert (section.count("<h3>"), section.count("Leavers missed")) == (2, 1)


def test_the_institutions_settings_apply_and_opted_out_students_are_left_out():
    tables = generate(120, programmes=1, years=2)
    tables = replace(tables, students=tables.students.assign(no_training=tables.students.index % 2 == 0))
    view = backtest(tables, 1, options=Options(risk=False, weights=(0, 1, 0)))["views"]["grades_known"]
    hybrid, timing = (view["methods"][name]["overall"]["recall"] for name in ("hybrid", "timing"))
    assert hybrid == timing
    assert hybrid["students"] <= 60
    assert view["risk"]["overall"]["flagged"] is None


@pytest.mark.parametrize(
    ("options", "method"),
    [(Options("popular"), "popular"), (Options(programmes={"P": {"method": "hybrid"}}), BY_PROGRAMME)],
)
def test_the_headline_is_about_the_method_in_use(options, method):
    figures = backtest(cohorts(terms=3, intake=25), 1, options=replace(options, risk=False))
    methods = figures["views"]["in_progress"]["methods"]
    assert methods[method]["overall"] == methods[options.for_programme("P").method]["overall"]
    assert figures["views"]["in_progress"]["lead"]["over"] != method
    assert f"named {percent(methods[method]['overall']['recall'])} of" in verdict(figures)
    assert "ranker" not in verdict(figures)
    assert f'<tr class="ours"><th scope="row">{escape(LABELS[method])}' in "".join(render(figures).split("\n"))


def test_with_running_totals_the_report_has_three_times_of_term_and_heads_with_mid_term():
    figures = backtest(with_totals(cohorts(terms=3, intake=25)), 1, options=Options(risk=False))
    assert list(figures["views"]) == ["in_progress", "early_term", "mid_term", "grades_known"]
    assert "mid-term running totals" in verdict(figures)
    assert "early running totals" in render(figures)


def thin(students, terms, course=lambda s, t: f"C{t}", grade="7", status="passed"):
    rows = [(f"s{s}", f"202{t}.1", course(s, t), grade, status) for s in range(students) for t in range(terms)]
    return make_tables(records=pd.DataFrame(rows, columns=["student_id", "term", "course_id", "grade", "status"]))


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        pytest.param(thin(1, 3), "Fewer than 10 students", id="one student"),
        pytest.param(thin(30, 2, grade=""), "do not rely", id="no grades"),
        pytest.param(thin(30, 3, grade="", status="unknown"), "do not rely", id="no results"),
        pytest.param(thin(40, 5, lambda s, t: f"C{s}-{t}"), "do not rely", id="each course taken once"),
    ],
)
def test_thin_records_get_an_honest_verdict(tables, words):
    figures = backtest(tables, 2)
    json.dumps(figures, allow_nan=False)
    assert words in verdict(figures)
    assert words in render(figures)


@pytest.mark.parametrize(
    ("tables", "terms", "words"),
    [
        (thin(30, 1), None, "No term can be tested yet"),
        (thin(0, 0), None, "No term can be tested yet"),
        (thin(30, 3), ["2020.1"], "“2020.1” cannot be tested.* 2021.1, 2022.1"),
        (thin(30, 3), 0, "at least one term"),
    ],
)
def test_what_cannot_be_tested_gets_a_message(tables, terms, words):
    with pytest.raises(InputError, match=words):
        backtest(tables, terms)


def test_the_figures_agree_with_an_independent_scorer(shared):
    folder, term = shared / "data" / "ufrn-full", "2015.2"
    views = backtest(read_tables(folder), [term])["views"]
    advise = [sys.executable, ROOT / "manage.py", "advise", "{data}", "--term", "{term}", "--out", "{out}"]
    for view, flags in {"grades_known": [], "mid_term": ["--mid-term"]}.items():
        command = [sys.executable, shared / "tools" / "score.py", folder, term, *flags, "--", *advise]
        theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        ours = (
            views[view]["methods"]["ranker"]["overall"]
            | views[view]["predictions"]["overall"]
            | views[view]["risk"]["overall"]
        )
        ours = {name: figure["value"] if isinstance(figure, dict) else figure for name, figure in ours.items()}
        # Among equal risks, which ones make up the top tenth is arbitrary.
        both = ours.keys() & theirs.keys() - {"precision_top_tenth"}
        assert both >= {"recall", "set_f1", "pass_auc", "pass_brier", "grade_rmse"}
        assert view == "mid_term" or "risk_auc" in both
        assert {name: ours[name] for name in both} == pytest.approx({name: theirs[name] for name in both}, abs=2e-4)


def test_a_past_term_knows_no_later_timetable():
    tables = make_tables(
        records="student_id,term,course_id,grade,status\nS,2025.1,A,7,passed\nS,2025.2,B,7,passed\nS,2026.1,C,7,passed",
        sections="term,course_id,section\n2025.2,B,1\n2026.1,C,1",
    )
    assert PastTerm(Hindsight(tables), "2025.2").known(View.GRADES_KNOWN).sections.term.tolist() == ["2025.2"]
