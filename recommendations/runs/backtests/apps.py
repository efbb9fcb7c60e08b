from django.apps import AppConfig


class BacktestsConfig(AppConfig):
    name = "recommendations.runs.backtests"
    verbose_name = "Backtests"
