import pytest

from adbgate._util.refusal import Refused
from adbgate.model.tags import refuse_other_spellings


@pytest.mark.parametrize("typo", ["Smoke", "smoek", "msoke", "smke", "smooke", "smokee", "ssmoke"])
def test_a_typo_of_a_wanted_tag_is_refused(typo):
    with pytest.raises(Refused, match=f'a.toml:3: .* has the tag "{typo}" and not "smoke"'):
        refuse_other_spellings(["smoke"], [typo, "nightly"], "a.toml:3")


@pytest.mark.parametrize(
    "tags",
    [
        "p0 p1 p01 p10",
        "wifi wifi5 wifi6 wifi6e hifi",
        "boot root reboot fast last slow flow",
        "health healthd sensor sensors clock block lock",
        "dual-sim dual-esim usb-rx usb-tx sku-a sku-b sku-ab",
        "api-34 api-43 v1.2.3 v1.23 h264 h265",
        "arm ram aidl hidl ota oat",
    ],
)
def test_tags_that_only_look_alike_are_told_apart(tags):
    for wanted in tags.split():
        assert refuse_other_spellings([wanted], tags.split(), "a.toml:3") is None
