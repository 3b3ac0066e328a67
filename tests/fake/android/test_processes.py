def test_pidof_exits_1_in_silence_when_nothing_matches(connect_to_fake):
    client = connect_to_fake()
    assert client.out("pidof system_server init") == "1 1423\n"
    assert client.shell("pidof system") == ("", "", 1)
