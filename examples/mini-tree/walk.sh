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
adbgate fake healthy >"$scratch/served" &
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
