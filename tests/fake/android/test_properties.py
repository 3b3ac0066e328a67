def test_getprop_follows_the_devices_state(connect_to_fake):
    client = connect_to_fake()
    client.device.properties["a.b"] = "c"
    assert client.out("getprop a.b; getprop unset; getprop unset other") == "c\n\nother\n"
    assert client.out("getprop").startswith("[a.b]: [c]\n[init.svc.logd]: [running]\n")
