"""JSON Web Tokens, made as an operator's login service would, without Flagfall's code."""

import base64
import hmac
import json
import time

DIGESTS = {"HS256": "sha256", "HS384": "sha384", "HS512": "sha512"}


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def mint(secret: str, role: str, subject: str, algorithm: str = "HS256", **claims: object) -> str:
    """A token good for an hour. A claim given as None is left out."""
    claims = {"sub": subject, "role": role, "exp": int(time.time()) + 3600, **claims}
    claims = {name: value for name, value in claims.items() if value is not None}
    parts = [{"alg": algorithm, "typ": "JWT"}, claims]
    signed = ".".join(_encode(json.dumps(part).encode()) for part in parts)
    if algorithm == "none":
        return f"{signed}."
    return f"{signed}.{_encode(hmac.digest(secret.encode(), signed.encode(), DIGESTS[algorithm]))}"
