def test_the_service_list_counts_and_numbers_its_rows(connect_to_fake):
    client = connect_to_fake()
    header, *rows = client.out("service list").splitlines()
    assert (header, len(rows)) == ("Found 292 services:", 292)
    assert (rows[0], rows[10]) == ("0\tDockObserver: []", "10\tsidebar: [android.os.ISidebar]")
    assert (
        client.out("service check sidebar; service check x")
        == "Service sidebar: found\nService x: not found\n"
    )
