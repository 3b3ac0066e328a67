import re


def test_the_clocks_have_androids_shape(serve):
    client = serve()
    assert "\nbtime 100\n" in client.out("cat /proc/stat")
    assert re.fullmatch(r"\d{10}\.\d{9}\n", client.out("date +%s.%N"))
