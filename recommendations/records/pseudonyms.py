"""Keyed hashes that stand for a person where the id itself must not be kept."""

from collections.abc import Iterable
from typing import Literal

from django.utils.crypto import salted_hmac

from recommendations.engine.errors import InputError
from recommendations.records.models import Erased

Kind = Literal["student_id", "moodle_user_id", "username"]
_KEY_MARK = "key:"


def pseudonym(value: str, kind: Kind = "student_id") -> str:
    return salted_hmac(f"courserec.pseudonym.{kind}", value, algorithm="sha256").hexdigest()


def key_mark() -> str:
    """Stored with the first erasure, so that a changed secret stops an import instead of bringing people back."""
    return _KEY_MARK + pseudonym("")[:32]


def erased_among(values: Iterable[str], kind: Kind = "student_id") -> set[str]:
    erased = set(Erased.objects.values_list("pseudonym", flat=True))
    if any(mark.startswith(_KEY_MARK) for mark in erased) and key_mark() not in erased:
        raise InputError("People were erased under another SECRET_KEY, and cannot be recognised. Restore that key.")
    return {value for value in values if pseudonym(value, kind) in erased} if erased else set()
