"""Recognises likely credentials by their names and shapes. In doubt, it says yes."""

import re
from pathlib import PurePath

_SECRET_WORD = (
    r"token|secret|passw(?:or)?d|passphrase|credential|psk"
    r"|(?:api|access|private|secret|signing|auth|license)[-_.]?key"
)
_FILE_NAME = re.compile(
    r"\.env(rc|\..*)?|.*\.env|[._](netrc|npmrc|pypirc|pgpass|htpasswd)|adbkey|id_(rsa|dsa|ecdsa|ed25519)(_sk)?"
    r"|.*\.(pem|der|key|pk8|p8|p12|pfx|ppk|jks|bks|keystore|kdbx|gpg|keytab|ovpn)"
    rf"|(?!test_|verify)(.*[-_.])?({_SECRET_WORD})s?(\.\w+)?",
    re.IGNORECASE,
)
_GIVEN_TO_A_SECRET = rf"""(?i:{_SECRET_WORD})["']?(?:: str)?[ \t]{{0,40}}[=:][ \t]{{0,40}}"""
_CONTENT = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|PuTTY-User-Key-File"
    # A private key in DER, and a Java keystore.
    r"|\A\x30(?:\x82..|\x81.|.)\x02\x01[\x00\x01\x03][\x02\x04\x30]|\A\xfe\xed\xfe\xed"
    # GitHub, GitLab, Slack, AWS and Google; a JSON web token; a header; an address with a password.
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|ya29\.)[\w-]{16}"
    r"|\beyJ[\w-]{10,999}\.eyJ|\bBearer [\w.~+/-]{16}|://[^\s/:@{$]{1,99}:[^\s/@{$]{1,99}@"
    rf"""|{_GIVEN_TO_A_SECRET}["'](?![${{])[^\n"']{{4,999}}["']|(?i:{_SECRET_WORD})"?>[^\s<$]{{4,999}}</""",
    re.DOTALL | re.ASCII,
)
_UNQUOTED = re.compile(rf"""{_GIVEN_TO_A_SECRET}(?!["'${{\[]|(?i:true|false|null|none)\b)\S{{4}}""")
_VALUE_NAME = re.compile(
    rf"{_SECRET_WORD}|(?<![a-z])(?:keys?|auth|pin|psk|pass|pwd|cookie|session|account|e?mail|imei|imsi|iccid"
    r"|ssid|mac|address|number|owner|username|device_name|bluetooth_name|android_id)(?![a-z])",
    re.IGNORECASE,
)
_SWITCH = re.compile(r"[0-9]|true|false|on|off|enabled|disabled", re.IGNORECASE)
_WORD = r"(?:[A-Z]?[a-z]{1,20}(?:[A-Z][a-z]{1,20}){0,6}[0-9]{0,2}|[A-Z]{1,16}|v?[0-9]{1,6}[a-z]{0,3})"
_PLAIN_VALUE = re.compile(rf"[-/.]?{_WORD}(?:[-_.,/= ]{{1,2}}{_WORD}){{0,15}}/?")


def is_credential_file(name: str, start: bytes) -> bool:
    """Return whether a file looks like a credential. `start` is its content, or the start of it."""
    text = start.decode("latin-1")
    # In Python what is not quoted is code, and in a binary file chance.
    has_bare_values = not (name.endswith(".py") or "\0" in text)
    found = _CONTENT.search(text) or (has_bare_values and _UNQUOTED.search(text))
    return bool(found or _FILE_NAME.fullmatch(PurePath(name).name))


def may_be_private(name: str, value: str) -> bool:
    """Return False only for a switch, or for plain words and small numbers under a plain name."""
    is_plain = _PLAIN_VALUE.fullmatch(value) and not _VALUE_NAME.search(name)
    return not (is_plain or _SWITCH.fullmatch(value))
