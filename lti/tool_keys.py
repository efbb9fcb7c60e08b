"""Our own keys. A new one is published before it signs, and an old one for a while after it has stopped."""

import secrets
from datetime import timedelta
from functools import lru_cache
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.utils import timezone
from jwt.algorithms import RSAAlgorithm

from courserec_common.encryption import decrypt, encrypt
from lti.models import ToolKey

LIFETIME = timedelta(days=180)
NOTICE = timedelta(days=1)
OVERLAP = timedelta(days=7)


def _public_jwk(private: rsa.RSAPrivateKey, kid: str) -> dict[str, Any]:
    numbers = RSAAlgorithm.to_jwk(private.public_key(), as_dict=True)
    return {"kty": "RSA", "alg": "RS256", "kid": kid, "e": numbers["e"], "n": numbers["n"], "use": "sig"}


def add_key(notice: timedelta = NOTICE) -> ToolKey:
    private, kid = rsa.generate_private_key(65537, 2048), secrets.token_hex(10)
    pem = private.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return ToolKey.objects.create(
        kid=kid,
        public_jwk=_public_jwk(private, kid),
        encrypted_pem=encrypt(pem.decode()),
        signs_from=timezone.now() + notice,
    )


def signing_key() -> ToolKey:
    return ToolKey.objects.filter(signs_from__lte=timezone.now()).first() or add_key(timedelta())


def key_set() -> dict[str, Any]:
    signing_key()
    return {"keys": list(ToolKey.objects.values_list("public_jwk", flat=True))}


def sign(claims: dict[str, Any]) -> str:
    key = signing_key()
    return jwt.encode(claims, _private_key(key.encrypted_pem), "RS256", headers={"kid": key.kid})


def rotate_when_due() -> None:
    # Made before Moodle asks for it, since each process tells by this key whether it has the right SECRET_KEY.
    newest = ToolKey.objects.first() or signing_key()
    now = timezone.now()
    if newest.signs_from < now - LIFETIME:
        add_key()
    if settled := ToolKey.objects.filter(signs_from__lt=now - OVERLAP).first():
        ToolKey.objects.filter(signs_from__lt=settled.signs_from).delete()


@lru_cache(maxsize=2)
def _private_key(encrypted_pem: str) -> Any:
    # The key is our own and its encryption is authenticated; checking its primes again would take 50 ms.
    return serialization.load_pem_private_key(
        decrypt(encrypted_pem).encode(), None, unsafe_skip_rsa_key_validation=True
    )
