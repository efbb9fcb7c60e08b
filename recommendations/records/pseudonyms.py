"""Keyed hashes that stand for a person where the id itself must not be kept."""

from collections.abc import Iterable, Mapping
from typing import Literal

from django.utils.crypto import salted_hmac

from recommendations.engine.errors import InputError
from recommendations.records.models import Erased, Student

Kind = Literal["student_id", "moodle_user_id", "username"]
_KEY_MARK = "key:"
# Spreadsheets drop leading zeros. A number is tried with them put back, up to this many digits.
_LONGEST_NUMBER = 12
# For more values than this, reading all pseudonyms is quicker than asking for each.
_MOST_LOOKED_UP = 1000


def pseudonym(value: str, kind: Kind = "student_id") -> str:
    return salted_hmac(f"courserec.pseudonym.{kind}", value, algorithm="sha256").hexdigest()


def key_mark() -> str:
    """Stored with the first erasure, so that a changed secret stops an import instead of bringing people back."""
    return _KEY_MARK + pseudonym("")[:32]


def check_secret_key() -> None:
    """Refuse to go on under another secret, since the stored pseudonyms would then match nobody."""
    marks = set(Erased.objects.filter(pseudonym__startswith=_KEY_MARK).values_list("pseudonym", flat=True))
    if marks and key_mark() not in marks:
        raise InputError("People were erased under another SECRET_KEY, and cannot be recognised. Restore that key.")


def erased_among(values: Iterable[str], kind: Kind = "student_id") -> set[str]:
    """Those of these values that were erased, exactly as they are spelt."""
    check_secret_key()
    stored = Erased.objects.values_list("pseudonym", flat=True)
    if not stored.exists():
        return set()
    by_pseudonym = {pseudonym(value, kind): value for value in values}
    if len(by_pseudonym) <= _MOST_LOOKED_UP:
        stored = stored.filter(pk__in=by_pseudonym)
    return {by_pseudonym[erased] for erased in stored if erased in by_pseudonym}


def erased_students(
    student_ids: Iterable[str],
    moodle_user_ids: Mapping[str, str] | None = None,
    usernames: Mapping[str, str] | None = None,
) -> set[str]:
    """Those of these ids that name an erased person, however the id is spelt, or by their Moodle id or username.

    The two mappings are by student id. A student who is stored is somebody else, unless their exact id was erased.
    """
    ids = set(student_ids)
    if not Erased.objects.exists():
        return set()
    new = ids - set(Student.objects.values_list("pk", flat=True))
    aliases: dict[Kind, list[tuple[str, str]]] = {
        "student_id": [(own, spelling) for own in new for spelling in _spellings(own)],
        "moodle_user_id": [(own, user) for own, user in (moodle_user_ids or {}).items() if user and own in new],
        "username": [(own, name.lower()) for own, name in (usernames or {}).items() if name and own in new],
    }
    found = erased_among(ids)
    for kind, pairs in aliases.items():
        erased = erased_among({alias for _own, alias in pairs}, kind)
        found |= {own for own, alias in pairs if alias in erased}
    return found


def _spellings(student_id: str) -> set[str]:
    """What the id may have been before a spreadsheet or a typist changed it."""
    if (number := student_id.removesuffix(".0")).isdecimal():
        digits = number.lstrip("0") or "0"
        return {number, *(digits.zfill(length) for length in range(_LONGEST_NUMBER + 1))}
    return {student_id.lower(), student_id.upper(), student_id.capitalize()}
