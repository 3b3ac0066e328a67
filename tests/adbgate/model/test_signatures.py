import pytest

from adbgate.model.signatures import crash_signature


@pytest.mark.parametrize(
    ("cause", "steady"),
    [
        ("SIGSEGV at 0x7fab12, pid 412", "SIGSEGV at N, pid N"),
        ("a.Bad: View@beef in Window{a3f9c1 u0 a.B t12}", "a.Bad: View@N in Window{N N a.B N}"),
        ("waited 5003ms at 2026-03-01T12:00:01.5", "waited N at N"),
        ("no Base64Decoder in arm64", "no Base64Decoder in arm64"),
    ],
)
def test_what_varies_between_runs_is_left_out(cause, steady):
    assert crash_signature("hal@2.0", cause) == f"hal@2.0: {steady}"
