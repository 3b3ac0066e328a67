"""Tells what looks like a credential. It goes by names and shapes, and would rather say yes."""

import re
from pathlib import PurePath

_SECRET_WORD = (
    r"token|secret|passw(?:or)?d|passphrase|credential|(?:api|access|private|signing|auth)[-_.]?key"
)
_FILE_NAME = re.compile(
    r"\.env(rc|\..*)?|.*\.env|[._](netrc|npmrc|pypirc|pgpass|htpasswd)|adbkey|id_(rsa|dsa|ecdsa|ed25519)(_sk)?"
    r"|.*\.(pem|key|pk8|p8|p12|pfx|ppk|jks|bks|keystore|kdbx|gpg|keytab|ovpn)"
    rf"|(?!test_|verify)(.*[-_.])?({_SECRET_WORD})s?([-_.].*)?(?<!_test\.py)",
    re.IGNORECASE,
)
_CONTENT = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|PuTTY-User-Key-File"
    # GitHub, GitLab, Slack, AWS and Google; a JSON web token; a header; an address with a password.
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|ya29\.)[\w-]{16}"
    r"|\beyJ[\w-]{10,999}\.eyJ|\bBearer [\w.~+/-]{16}|://[^\s/:@{$]{1,99}:[^\s/@{$]{1,99}@"
    # A secret's name with a quoted value, or with a bare one that ends its line.
    rf"""|(?i:{_SECRET_WORD})["']?[ \t]?[=:][ \t]?(?:["'][^\s"'{{$]{{6,999}}["']"""
    r"|(?=[^\s]{0,99}[0-9])[\w+/@!#%-]{6,999}=*\r?$)",
    re.MULTILINE | re.ASCII,
)
_VALUE_NAME = re.compile(
    rf"{_SECRET_WORD}|(?<![a-z])(?:keys?|auth|pin|psk|pass|pwd|cookie|session|account|e?mail|imei|imsi|iccid"
    r"|ssid|mac|address|number|owner|username|device_name|bluetooth_name|android_id)(?![a-z])",
    re.IGNORECASE,
)
_SWITCH = re.compile(r"[0-9]|true|false|on|off|enabled|disabled", re.IGNORECASE)
_WORD = r"(?:[A-Z]?[a-z]{1,20}(?:[A-Z][a-z]{1,20}){0,6}[0-9]{0,2}|[A-Z]{1,16}|v?[0-9]{1,6}[a-z]{0,3})"
_PLAIN_VALUE = re.compile(rf"[-/.]?{_WORD}(?:[-_.,/= ]{{1,2}}{_WORD}){{0,15}}/?")


def is_credential_file(name: str, start: bytes) -> bool:
    """`start` is the file's content, or the start of it."""
    return bool(_FILE_NAME.fullmatch(PurePath(name).name) or _CONTENT.search(start.decode("latin-1")))


def may_be_private(name: str, value: str) -> bool:
    """Return False only for a switch, or for plain words and small numbers under a plain name."""
    is_plain = _PLAIN_VALUE.fullmatch(value) and not _VALUE_NAME.search(name)
    return not (is_plain or _SWITCH.fullmatch(value))
