"""Keyed hashes that stand for a person where the id itself must not be kept."""

from collections.abc import Iterable
from typing import Literal

from django.utils.crypto import salted_hmac

from recommendations.records.models import Erased

Kind = Literal["student_id", "moodle_user_id", "username"]


def pseudonym(value: str, kind: Kind = "student_id") -> str:
    return salted_hmac(f"courserec.pseudonym.{kind}", value, algorithm="sha256").hexdigest()


def erased_among(values: Iterable[str], kind: Kind = "student_id") -> set[str]:
    erased = set(Erased.objects.values_list("pseudonym", flat=True))
    return {value for value in values if pseudonym(value, kind) in erased} if erased else set()
