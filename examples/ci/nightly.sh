#!/bin/sh
# A nightly release gate. It verifies each product, judges the release, and renews the history page.
#
#   nightly.sh POLICY STORE SUITE=SERIALS...
#
# STORE is a folder that outlives the job. The exit status is the gate's.
set -eu
policy=$1 store=$2
shift 2
night=$store/$(date -u +%Y%m%dT%H%M%SZ)-$$
# First of all, so that a night that stops early never shows an earlier night's PASS.
mkdir -p "$night"
ln -sfn "$(basename "$night")" "$store/latest"

adbgate lint "$policy"
number=0
for run in "$@"; do
  number=$((number + 1))
  # A failure must not stop the other products. The gate judges it below.
  adbgate verify "${run%=*}" --serial="${run##*=}" --wait=300 --report-dir="$night/run-$number" || true
done

status=0
adbgate gate --policy="$policy" "$night"/run-* --report-dir="$night/release" || status=$?
adbgate summary "$night/release" >"$night/release/summary.md"
adbgate history "$store" --report-dir="$store"
exit "$status"
