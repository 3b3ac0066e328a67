BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


def test_a_pty_merges_the_streams_and_adds_carriage_returns(connect_to_fake):
    assert connect_to_fake().shell("echo a; echo b >&2", options="v2,TERM=xterm,pty") == ("a\r\nb\r\n", "", 0)


def test_shell_v2_needs_its_feature(connect_to_fake):
    assert (
        connect_to_fake({"features": []}).ask("host:transport-any", "shell,v2:true") == b"OKAYFAIL0006closed"
    )


def test_a_reboot_starts_a_new_boot_on_a_new_transport(connect_to_fake):
    client = connect_to_fake(
        {"logs": [{"message": "old"}], "properties": {"sys.system_server.start_count": "3"}}
    )
    before = client.out(BOOT_ID)
    with client.open("host-serial:fake-0:wait-for-any-disconnect") as waiting:
        assert waiting.read(4) == b"OKAY"
        assert client.ask("host:transport-id:1", "reboot:") == b"OKAYOKAY"
        assert waiting.read() == b"OKAY"
    assert client.ask("host:transport-id:1").startswith(b"FAIL")
    assert client.out(BOOT_ID) != before
    assert client.out("logcat -d; getprop sys.system_server.start_count") == "1\n"
