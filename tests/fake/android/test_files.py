def test_a_path_below_a_regular_file_is_not_a_directory(connect_to_fake):
    client = connect_to_fake({"files": {"/data/a": {"content": "a"}}})
    assert client.out("stat -c %s /data/a/b 2>&1; true") == "stat: '/data/a/b': Not a directory\n"
