import pytest

from adbgate.model.process_names import is_named, same_process


@pytest.mark.parametrize(
    ("one", "other", "same", "same_if_cut"),
    [
        ("org.example", "org.example", True, True),
        ("/system/bin/sidebard", "sidebard", True, True),
        ("./sidebard", "sidebard", True, True),
        ("/system/bin/sidebard", "/vendor/bin/sidebard", False, False),
        ("org.example:a/b", "b", False, False),
        ("org.example", "org.example:remote", False, False),
        ("com.android.sidebar", "android.sidebar", False, True),
        ("com.android.sidebar", "sidebar", False, False),
        ("", "", False, False),
    ],
)
def test_which_names_mean_one_process(one, other, same, same_if_cut):
    for pair in (one, other), (other, one):
        assert (same_process(*pair), same_process(*pair, may_be_cut=True)) == (same, same_if_cut)


def test_a_path_that_a_user_gives_names_only_that_path():
    assert not is_named("sidebard", "/system/bin/sidebard")
