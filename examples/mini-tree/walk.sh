#!/bin/bash
# Edit, blocked stop, build, deploy, verify, allowed stop: in a scratch copy of the tree, on a served fake.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
command -v adbgate >/dev/null || PATH=$here/../../.venv/bin:$PATH
scratch=$(mktemp -d)
trap '[[ -z ${fake:-} ]] || kill "$fake"; rm -rf "$scratch"' EXIT
sh "$here/make-tree.sh" "$scratch/tree"
cd "$scratch/tree"

mkfifo "$scratch/served"
adbgate fake "$here/device.toml" >"$scratch/served" &
fake=$!
{ read -r _ && read -r _ socket serial; } <"$scratch/served"
export "${socket?}" "${serial?}" ADBGATE_LOCK_DIR=$scratch/locks

step() { printf '\n== %s\n' "$1"; }
hook() { printf '{"session_id": "walk", "cwd": "%s", "hook_event_name": "%s"}' "$PWD" "$1" | adbgate agent hook; }
stop() {
  local answer outcome=allowed
  answer=$(hook Stop)
  [[ -z $answer ]] || { echo "$answer"; outcome=blocked; }
  echo "The stop is $outcome."
  [[ $outcome == "$1" ]]
}

step "The agent starts"
adbgate feature repos
hook SessionStart

step "It edits the service, and tries to stop"
echo 'class Sidebar { boolean enabled = true; }' >frameworks/base/services/Sidebar.java
stop blocked

step "Build"
adbgate feature build

step "Deploy"
adbgate feature deploy --serial="$ANDROID_SERIAL"

step "Verify"
adbgate feature verify --serial="$ANDROID_SERIAL"

step "The release gate"
adbgate gate reports/latest --suite=features/dev-sidebar/verify.toml --chain

step "It tries to stop again"
stop allowed

step "A system app: the change lands in no artifact, so it is not proven"
echo 'class Panel { int width = 64; }' >frameworks/base/packages/SystemUI/Panel.java
printf '\n[[package]]\nname = "com.android.systemui"\nshadowed = false\n' >>features/dev-sidebar/verify.toml
adbgate feature build
adbgate feature deploy
adbgate feature verify && exit 1

step "With a drafted build.toml, it is"
adbgate feature build --draft --write
adbgate feature build
adbgate feature deploy
adbgate feature verify
adbgate agent status

step "A native daemon, in a feature of its own: a build fails, and then passes"
git -C hardware/panel checkout --quiet -b dev/paneld
echo '#error serve() is not declared' >>hardware/panel/paneld.cpp
adbgate feature build --feature=dev/paneld && exit 1
echo 'int serve(); int main() { return serve(); }' >hardware/panel/paneld.cpp
for command in build deploy verify lessons; do
  adbgate feature "$command" --feature=dev/paneld
done
