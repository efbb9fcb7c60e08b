"""Scored rows as the figures of one view: overall, and by term, programme, semester and group."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.evaluation.scoring import Scored
from recommendations.engine.evaluation.statistics import Figure, auc, balanced_accuracy, calibration, mean
from recommendations.engine.options import METHODS
from recommendations.engine.tables import AUDIT_PREFIX, Tables
from recommendations.engine.vocabulary import MIN_GROUP

# Later semesters of study are reported with this one.
LAST_SEMESTER = 10
FLAG_SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


def summarise(scored: Scored, tables: Tables, in_use: str) -> dict[str, Any]:
    methods, predictions, risks = {}, scored.predictions, scored.risks.dropna(subset="risk")
    for name, rows in scored.students.groupby("method", sort=False):
        methods[name] = {
            "overall": _accuracy(rows),
            "struggling": _accuracy(rows[rows.struggling]),
            "coverage": round(scored.named.course_id[scored.named.method == name].nunique() / len(tables.courses), 4),
            "already_passed": int(rows.already_passed.sum()),
            "by_term": _by(rows, rows.term, _accuracy),
        }
        if name in (*METHODS, in_use):
            rows = rows.sort_values(["semester", "programme"])
            methods[name]["by_programme"] = dict(sorted(_by(rows, rows.programme, _headline).items()))
            methods[name]["by_semester"] = _by(rows, rows.semester.clip(upper=LAST_SEMESTER), _headline)
    given = predictions.dropna(subset="pass_probability")
    return {
        "methods": methods,
        "lead": _lead(scored.students, in_use),
        "predictions": {
            "overall": _predictions(predictions),
            "by_term": _by(predictions, predictions.term, _predictions),
            "calibration": calibration(given.passed, given.pass_probability, given.student_id),
        },
        "risk": {
            "overall": _risk(risks),
            "by_term": _by(risks, risks.term, _risk),
            "terms_without_model": scored.risks.term[scored.risks.risk.isna()].unique().tolist(),
            "calibration": calibration(risks.left, risks.risk, risks.student_id),
            "precision_by_flags": [point for share in FLAG_SHARES if (point := _highest(risks, share))["precision"]],
        },
        "fairness": _fairness(scored.students[scored.students.method == in_use], given, risks, tables.students),
    }


def _by(rows: pd.DataFrame, keys: pd.Series, figures: Callable[[pd.DataFrame], dict]) -> dict[str, dict]:
    """Small groups are left out, name and all."""
    groups = rows.groupby(keys, sort=False)
    return {str(key): figures(part) for key, part in groups if part.student_id.nunique() >= MIN_GROUP}


def _headline(rows: pd.DataFrame) -> dict[str, Figure]:
    return {name: mean(rows[name], rows.student_id) for name in ("recall", "set_f1")}


def _accuracy(rows: pd.DataFrame) -> dict[str, Figure]:
    return {
        **_headline(rows),
        **{
            name: mean(rows[name], rows.student_id) for name in ("recall_well_graded", "empty_sets", "needless_retakes")
        },
        "open_requirement": mean(rows.open_requirement.where(rows.has_requirements), rows.student_id, rows.set_credits),
    }


def _lead(students: pd.DataFrame, in_use: str) -> dict[str, Any]:
    """The recall of the method in use less that of the best other method, and of random advice, student by student."""
    recall = students.pivot(index=["student_id", "term"], columns="method", values="recall").reset_index("student_id")
    rival = recall.drop(columns=["student_id", in_use]).mean().idxmax()
    over_rival, over_random = (mean(recall[in_use] - recall[name], recall.student_id) for name in (rival, "random"))
    return {"over": rival, "recall": over_rival, "over_random": over_random}


def _predictions(rows: pd.DataFrame) -> dict[str, Figure]:
    given = rows.dropna(subset="pass_probability")
    return {
        "pass_given": mean(rows.pass_probability.notna(), rows.student_id),
        "pass_auc": auc(given.passed, given.pass_probability, given.student_id),
        "pass_brier": mean((given.passed - given.pass_probability) ** 2, given.student_id),
        "grade_given": mean(rows.expected_grade.notna(), rows.student_id),
        "grade_rmse": mean((rows.points - rows.expected_grade) ** 2, rows.student_id, root=True),
        "plain_pass_auc": auc(given.passed, given.plain_pass, given.student_id),
        "plain_pass_brier": mean((given.passed - given.plain_pass) ** 2, given.student_id),
        "plain_grade_rmse": mean((rows.points - rows.plain_grade) ** 2, rows.student_id, root=True),
    }


def _risk(rows: pd.DataFrame) -> dict[str, Any]:
    errors = _errors(rows)
    both = errors["miss_rate"] and errors["false_alarm_rate"]
    return {
        **errors,
        "flagged": mean(rows.flagged, rows.student_id),
        "precision": mean(rows.left.where(rows.flagged), rows.student_id),
        "precision_top_tenth": _highest(rows, 0.1)["precision"],
        "risk_auc": auc(rows.left, rows.risk, rows.student_id),
        "risk_brier": mean((rows.left - rows.risk) ** 2, rows.student_id),
        "risk_bacc": both and round(balanced_accuracy(rows.left.to_numpy(bool), rows.flagged.to_numpy(bool)), 4),
    }


def _errors(rows: pd.DataFrame) -> dict[str, Figure]:
    return {
        "left": mean(rows.left, rows.student_id),
        "predicted_risk": mean(rows.risk, rows.student_id),
        "miss_rate": mean((~rows.flagged).where(rows.left), rows.student_id),
        "false_alarm_rate": mean(rows.flagged.where(~rows.left), rows.student_id),
    }


def _highest(rows: pd.DataFrame, share: float) -> dict[str, Any]:
    """What flagging this share of each term's students, the riskiest first, would have found."""
    by_term = rows.risk.groupby(rows.term)
    top = by_term.rank(method="first", ascending=False) <= np.maximum(by_term.transform("size") * share + 1e-9, 1)
    return {
        "share": share,
        "flags_per_term": round(top.sum() / max(by_term.ngroups, 1)),
        "precision": mean(rows.left.where(top), rows.student_id),
        "leavers_found": mean(top.where(rows.left), rows.student_id),
    }


def _fairness(
    advised: pd.DataFrame, predictions: pd.DataFrame, risks: pd.DataFrame, students: pd.DataFrame
) -> dict[str, Any]:
    report = {}
    for column in students.columns[students.columns.str.startswith(AUDIT_PREFIX)]:
        judged = students[students.student_id.isin(advised.student_id) | students.student_id.isin(risks.student_id)]
        groups = {}
        for value, ids in judged.student_id.groupby(judged[column].replace("", "not stated")):
            if len(ids) >= MIN_GROUP:
                own, took, risk = (rows[rows.student_id.isin(ids)] for rows in (advised, predictions, risks))
                figures = {
                    **_errors(risk),
                    "recall": mean(own.recall, own.student_id),
                    "predicted_pass": mean(took.pass_probability, took.student_id),
                    "passed": mean(took.passed, took.student_id),
                }
                # Whole percentages, so that a hidden group is not simply the total less the others.
                groups[value] = {
                    name: figure and {key: round(number, 2) for key, number in figure.items()}
                    for name, figure in figures.items()
                }
        report[column.removeprefix(AUDIT_PREFIX)] = {"groups": groups, "hidden": judged[column].nunique() - len(groups)}
    return report
