from django.db import models

from recommendations.records.models import Advisor, Student


class Person(models.Model):
    """Someone who has launched. Their identity is the issuer plus `sub`."""

    issuer = models.CharField(max_length=255)
    sub = models.CharField(max_length=255)
    name = models.CharField(max_length=255, blank=True)
    locale = models.CharField(max_length=10, blank=True)
    student = models.ForeignKey(Student, models.SET_NULL, null=True, blank=True, related_name="people")
    advisor = models.ForeignKey(Advisor, models.SET_NULL, null=True, blank=True, related_name="people")

    class Meta:
        verbose_name_plural = "people"
        constraints = [models.UniqueConstraint(fields=["issuer", "sub"], name="one_person")]

    def __str__(self) -> str:
        return self.name or f"Moodle user {self.sub}"


class Visit(models.Model):
    """The session that a launch opens. It is no Django login, so it can never carry admin rights."""

    token_hash = models.CharField(primary_key=True, max_length=64)
    person = models.ForeignKey(Person, models.CASCADE)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Visit until {self.expires_at}"
