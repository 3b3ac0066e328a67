#!/bin/sh
# Copies tree/ to the folder given, and makes its repositories. Two are on the branch of the feature.
set -eu
mkdir -p "$1/.repo"
cp -R "$(dirname "$0")/tree/." "$1"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
for repository in frameworks/base system/sepolicy hardware/panel; do
  echo "$repository" >>"$1/.repo/project.list"
  git -C "$1/$repository" init --quiet --template= --initial-branch=dev-sidebar
  git -C "$1/$repository" add .
  git -C "$1/$repository" -c user.name=example -c user.email=example@example.invalid commit --quiet -m Start
done
git -C "$1/hardware/panel" checkout --quiet --detach
