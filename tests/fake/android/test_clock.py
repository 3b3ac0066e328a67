import re


def test_the_clocks_have_androids_shape(connect_to_fake):
    client = connect_to_fake()
    assert "\nbtime 100\n" in client.out("cat /proc/stat")
    assert re.fullmatch(r"\d{10}\.\d{9}\n", client.out("date +%s.%N"))
