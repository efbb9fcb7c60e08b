"""Performs a backtest that was started in the admin."""

from django.db import transaction

from recommendations.engine.evaluation.backtest import backtest
from recommendations.engine.evaluation.report import as_json, render, verdict
from recommendations.records.stored import load_tables
from recommendations.runs.backtests.models import Backtest
from recommendations.runs.models import Settings


def perform(job: Backtest) -> None:
    figures = backtest(load_tables(demographics=True), job.terms, job.report, Settings.get().options())
    job.figures, job.html, job.verdict = as_json(figures), render(figures), verdict(figures)
    with transaction.atomic():
        job.save(update_fields=["figures", "html", "verdict"])
        job.complete()
