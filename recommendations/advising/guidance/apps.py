from django.apps import AppConfig


class GuidanceConfig(AppConfig):
    name = "recommendations.advising.guidance"
    verbose_name = "Next-semester advice"

    def ready(self) -> None:
        from recommendations.advising.guidance.advice import unwanted_by
        from recommendations.advising.plans.signals import unwanted_courses

        unwanted_courses.connect(unwanted_by)
