"""Secrets at rest, under a key derived from SECRET_KEY."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.core.exceptions import ImproperlyConfigured
from django.utils.crypto import salted_hmac


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _fernet().decrypt(stored).decode()
    except InvalidToken:
        raise ImproperlyConfigured(
            "A stored secret was encrypted under another SECRET_KEY. Restore the one that belongs to this database."
        ) from None


def _fernet() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("courserec.encryption", "", algorithm="sha256").digest()))
