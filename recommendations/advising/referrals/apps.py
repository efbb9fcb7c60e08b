from django.apps import AppConfig


class ReferralsConfig(AppConfig):
    name = "recommendations.advising.referrals"
    verbose_name = "Teachers' referrals"
