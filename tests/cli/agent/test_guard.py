"""These commands are only read as text. None is run."""

import pytest

from adbgate_cli.agent import simple_commands
from adbgate_cli.agent.guard import why_blocked

DENIED = r"""
adb root
"adb" 'root'
a\db root
/opt/sdk/adb remount
$TOOLS/adb push a b
$(which adb) root
A=1 B="x y" adb reboot
env -u X A=1 adb reboot
sudo -u me timeout -s KILL 5 adb root
ls *.apk | xargs -n 1 -I{} adb install {}
find . -name '*.apk' -exec adb install {} \;
true; adb root
adb -s a root && adb remount
adb devices || adb reboot &
echo "$(adb root)"
x=`adb root`
(cd out && adb sync)
cat <(adb root)
if true; then adb root; fi
for a in 1 2; do adb root; done
case $a in x) adb root;; esac
f() { adb root; }
sh -c 'adb root'
bash -euo pipefail -lc "sh -c 'adb root'"
bash <<< 'adb root'
eval "adb root"
watch -n 1 'adb reboot'
2>/dev/null adb root
adb -d root
adb -e root
adb -s '' root
adb -t "" root
adb -H localhost -P 5038 root
adb install -s a.apk
adb shell -t reboot
ANDROID_SERIAL= adb root
ANDROID_SERIAL=a adb -d root
ANDROID_SERIAL=a adb -s '' root
ANDROID_SERIAL=a true; adb root
ANDROID_SERIAL=a sudo adb root
ANDROID_SERIAL=a env -i adb root
adb wait-for-device root
adb logcat -b all -c
adb shell
adb shell frobnicate
adb shell 'getprop; reboot'
adb shell echo 1 '>' /sys/x
adb shell 'echo $(reboot)'
adb shell pm clear a
adb shell dumpsys battery unplug
adb shell find /data -delete
adb exec-out screencap /sdcard/a.png
cvd stop
cvd --group_name= stop
cvd --group_name '' stop
cvd --instance_name status stop
cvd --group_name=g reset
function f { adb root; }
command adb root
sudo -v adb root
timeout -v 5 adb root
find . -exec adb install {} +
find . -exec adb root \; -name --help
bash +o noglob -c 'adb root'
env -- adb root
adb -s a -s '' root
ANDROID_SERIAL=a adb -e root
ANDROID_SERIAL=a sudo -u me adb root
ANDROID_SERIAL=a env -u ANDROID_SERIAL adb root
ANDROID_SERIAL=a env -v -i adb root
cvd --group_names=g stop
find . -exec cvd stop \; -name -h
cvd stop --group_name --verbose
adb -t 0 root
adb -t 3 emu kill
adb nodaemon root
adb root -s a
adb forward -s a tcp:1 tcp:2
adb reconnect
adb root 'open
""".strip().splitlines()
DENIED += [f"{word} adb root" for word in ("!", "if", "elif", "else", "while", "until", "coproc")]
DENIED += [f"{shell} -c 'adb root'" for shell in ("dash", "zsh", "ksh")]
DENIED += [
    "echo a # it's\nadb root",
    "adb \\\n root",
    "cat <<E\n$(adb root)\nE",
    "cat <<E\na\nE\nadb root",
    "sh <<'E'\nadb root\nE",
    "echo $((1 << 2))\nadb root",
]
# tree-sitter-bash misreads each of these, without a syntax error.
DENIED += [
    "ad\\\nb root",
    "ls\n\\adb root",
    "a | b | c\nadb root && d > e",
    "echo $\nadb root",
    "0<f adb root",
    "adb >log root",
    "cat <<E\n  $(adb root)\nE",
    "cat <<E\na `adb root`\nE",
    'echo "${x:-`adb root`}"',
    "echo `a` `adb root`",
    "echo `echo \\`adb root\\``",
    "adb shell '[ a > /sys/x ]'",
    "adb shell 'ls | cat > /sys/x'",
    "adb shell 'PATH=/data; ls'",
]

ALLOWED = r"""
grep adb notes.txt
echo "adb root"
echo 'a; adb root' '$(adb root)'
ls # ; adb root
command -v adb
steps=(adb root)
echo 'open
adb
adb --version
adb devices -l
adb wait-for-device
adb pull /a b
adb logcat -b crash -d > log 2>&1
adb shell getprop sys.boot_completed | tr -d '\r'
adb shell 'service list 2>/dev/null | grep sidebar'
adb shell pm list packages
adb exec-out screencap -p > a.png
adb -s a root
adb -sa root
adb -s "$SERIAL" shell stop
adb -P 5038 -t 3 reboot
ANDROID_SERIAL=a adb root
sudo ANDROID_SERIAL=a adb root
env ANDROID_SERIAL=a timeout 5 sh -c 'adb root; adb remount'
cvd fleet
cvd stop --help
cvd --group_name=g stop
cvd start --group_name g
command -V adb root
command -v adb root
find . -name adb -print
sh -c true 'adb root'
ANDROID_SERIAL=a sudo -E adb root
ANDROID_SERIAL=a sudo --preserve-env adb root
ANDROID_SERIAL=a env A=1 adb root
ANDROID_SERIAL=a ionice -i adb root
adb --help root
adb --version root
cvd
cvd stop -h
cvd stop -help
adb 2>log -s a root
adb shell '[ -f /a ] && cat /a'
case $tool in adb|cvd) echo root;; esac
adbgate feature deploy
adb -s a -d root
adb -e -s a root
adb -d -t3 root
ANDROID_SERIAL=a adb -t 0 root
adb -s emulator-5554 emu kill
adb -s a wait-for-device root
adb -s a reconnect
adb -s a reconnect device
adb -s a reverse --remove-all
adb -s a forward tcp:1 tcp:2
adb -s a forward --remove tcp:1
adb forward --list
adb connect 127.0.0.1:6520
adb start-server
adb nodaemon server
adb -P5038 --one-device a start-server
adb keygen test.key
adb -s a raw shell:ls
adb -s a shell pkill adb
adb -s a shell echo kill-server
pkill -f 'adb -s a logcat'
cvd --verbosity DEBUG fleet
""".strip().splitlines()
ALLOWED += ["cat > a <<'E'\nadb root\nE", "git commit -m \"$(cat <<'E'\nDon't (\nadb root\nE\n)\"", ""]


@pytest.mark.parametrize("script", DENIED)
def test_an_unnamed_change_is_denied(script):
    assert why_blocked(script) is not None


@pytest.mark.parametrize("script", ALLOWED)
def test_looking_mentioning_and_naming_are_allowed(script):
    assert why_blocked(script) is None


def test_the_reason_names_the_command_and_the_cure():
    assert why_blocked("make && adb push 'a\x1b' b") == (
        "`adb push 'a\\x1b' b` may change a device, and does not name one. "
        "Write `adb -s SERIAL ...`; `adb devices` lists the serials."
    )


@pytest.mark.parametrize(("opening", "closing"), [("( ", " )"), ("$(", ")"), ('"$(', ')"')])
def test_deep_nesting_is_unreadable(opening, closing):
    assert why_blocked(opening * 2000 + "adb root" + closing * 2000).endswith("it is nested too deeply.")
    assert "cannot be read: it is not complete shell" in why_blocked(opening * 2000 + "adb root")
    assert why_blocked(opening * 2000 + "ls") is None


def test_a_parse_that_runs_out_of_time_is_unreadable(monkeypatch):
    monkeypatch.setattr(simple_commands, "PARSE_TIMEOUT", 0)
    assert why_blocked("adb -s a root").endswith("cannot be read: it takes more than 0 s to parse.")


def test_a_long_script_with_wide_characters_is_read_whole():
    script = "echo " + "aé😀" * 2000 + "\nadb %s root"
    assert why_blocked(script % "-s a") is None
    assert why_blocked(script % "").startswith("`adb root` may change")


@pytest.mark.parametrize(
    ("script", "is_denied"),
    [
        ("cvd ps", False),
        ("adb disconnect 127.0.0.1:6520", False),
        ("adb disconnect", True),
        ("adb -s a disconnect ''", True),
        ("ANDROID_SERIAL=a adb kill-server", True),
    ],
)
def test_what_hits_every_device_is_denied_even_with_a_serial(script, is_denied):
    assert (why_blocked(script) is not None) == is_denied


@pytest.mark.parametrize("named", ["adb", "adb -s a", "adb -t 3", "ANDROID_SERIAL=a adb"])
@pytest.mark.parametrize(
    ("rest", "remedy"),
    [
        ("forward --remove-all", "forward --remove tcp:PORT"),
        ("wait-for-device forward --remove-all", "forward --remove tcp:PORT"),
        ("reconnect offline", "`adb -s SERIAL reconnect`"),
        ("wait-for-usb-device disconnect", "`adb disconnect HOST:PORT`"),
        ("nodaemon kill-server", "`adb -s SERIAL reconnect`"),
        ("-a nodaemon server start", "`adb start-server`"),
        ("-a start-server", "`adb start-server`"),
        ("--one-device a start-server", "a port with -P"),
        ("keygen ~/.android/adbkey", "another file"),
        ("raw host:kill", "adb's own command"),
    ],
)
def test_what_ignores_the_serial_is_denied_with_what_to_write_instead(named, rest, remedy):
    why = why_blocked(f"{named} {rest}")
    assert "ignores any serial" in why
    assert remedy in why


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("sudo pkill -9 adb", "ends the adb server"),
        ("killall adb", "ends the adb server"),
        ("cvd --group_name=g --verbosity DEBUG reset", "acts on every group"),
        ("cvd --group_name=g kill-server", "acts on every group"),
    ],
)
def test_other_ways_to_hit_every_device_are_denied(script, why):
    assert why in why_blocked(script)
