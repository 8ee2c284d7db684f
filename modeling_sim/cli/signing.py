"""Signs the sessions that the service hands out, so that it can tell when one comes back altered."""

import hmac
import os

KEY_VARIABLE = "SIM_DST_SESSION_KEY"
MIN_KEY_CHARACTERS = 16

_FIELD = '"sim_dst_signature"'


class SessionSigner:
    """The signature is one more field of the saved JSON, which `tracker.session(saved=...)` still opens.

    Without a key it is only a checksum: it shows up an edit, but anyone can compute it, or leave it out.
    """

    def __init__(self, key: str = "") -> None:
        self._key = os.fsencode(key)

    @classmethod
    def from_environment(cls) -> SessionSigner:
        key = os.environ.get(KEY_VARIABLE)
        if key is not None and len(key) < MIN_KEY_CHARACTERS:
            raise ValueError(f"{KEY_VARIABLE} has {len(key)} characters; a key needs at least {MIN_KEY_CHARACTERS}")
        return cls(key or "")

    def sign(self, saved: str) -> str:
        signature = hmac.digest(self._key, saved.encode(), "sha256").hex()
        return f'{saved.removesuffix("}")},{_FIELD}:"{signature}"}}'

    def verify(self, session: str) -> bool:
        """Whether the session is signed. A wrong signature is an error, as is none at all where there is a key."""
        if _FIELD not in session:
            if self._key:
                raise ValueError("the session is not signed: send the text that the last answer gave")
            return False
        saved = session.rpartition(f",{_FIELD}")[0] + "}"
        if not hmac.compare_digest(self.sign(saved).encode(), session.encode()):
            raise ValueError("the session was altered, or signed with another key: send it exactly as it was given")
        return True
