import pytest

from adbgate._util.credentials import is_credential_file, may_be_private


@pytest.mark.parametrize(
    "name",
    [
        ".env",
        "lab/.env.local",
        "platform.pk8",
        "debug.keystore",
        "id_ed25519",
        "adbkey",
        "token.txt",
        "secrets.py",
    ],
)
def test_a_credential_is_known_by_its_name(name):
    assert is_credential_file(name, b"")


@pytest.mark.parametrize(
    "text",
    [
        "-----BEGIN RSA PRIVATE KEY-----",
        "LAB_TOKEN=tok-51c0ffee",
        "db:\r\n  password: hunter22\r\n",
        '{"client_secret": "abcdefgh"}',
        "PASSWORD = 'correct-horse'",
        "url = https://ci:hunter2@example.invalid/",
        "ghp_" + "a" * 36,
        "password: correcthorse",
        "keyPassword  = S3cret.pass",
        '{"SECRET_KEY": "a8f3a8f3"}',
        "PASSWORD: str = 'Pa$$w0rd'",
        'psk="two words"',
        "<password>hunter2</password>",
        "0\x2e\x02\x01\x00\x30\x05",
    ],
)
def test_a_credential_is_known_by_its_content(text):
    assert is_credential_file("data.txt", text.encode())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test_token.py", "token = device.shell('cmd a token').stdout"),
        ("token_test.py", "password = os.environ['PASSWORD']"),
        ("verify.toml", 'name = "sidebar_auth_token"\nkey = "KEYCODE_HOME"'),
        ("tokenizer.py", "def split(token: str): ..."),
        ("adbkey.pub", ""),
        ("credential_manager.toml", "uses_token = true"),
        ("lab.yml", "password: ${LAB_PASSWORD}"),
    ],
)
def test_a_file_that_only_speaks_of_one_is_none(name, text):
    assert not is_credential_file(name, text.encode())


@pytest.mark.parametrize(
    ("name", "value", "private"),
    [
        ("sidebar_side", "left", False),
        ("sidebar.size", "640", False),
        ("default_home", "com.example.notes/.MainActivity", False),
        ("sidebar_token_enabled", "1", False),
        ("sidebar_pin", "1234", True),
        ("wifi.psk", "plain words", True),
        ("sidebar_sync", "tok-51c0ffee", True),
        ("sidebar_user", "a@example.invalid", True),
        ("radio.id", "490154203237518", True),
        ("radio.hw", "aa:bb:0c:1d:ee:ff", True),
    ],
)
def test_only_a_plain_value_under_a_plain_name_is_drafted(name, value, private):
    assert may_be_private(name, value) is private
