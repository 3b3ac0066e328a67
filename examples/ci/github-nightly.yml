# Copy to .github/workflows/, and nightly.sh to ci/. The runner has adbgate, with its plots extra, on PATH.
name: Nightly release gate

on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  release:
    runs-on: self-hosted
    timeout-minutes: 120
    env:
      # A folder on the runner that outlives the job.
      STORE: ${{ vars.ADBGATE_STORE }}
      PHONES: ${{ vars.PHONE_SERIALS }}
      CARS: ${{ vars.AUTO_SERIALS }}
    steps:
      - uses: actions/checkout@v7
      - name: Verify and gate
        run: ci/nightly.sh release.toml "${STORE:?}" "sidebar=$PHONES" "sidebar=$CARS"
      - name: Summarize
        if: always()
        run: cat "$STORE/latest/release/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: release-${{ github.run_attempt }}
          path: |
            ${{ env.STORE }}/latest/
            ${{ env.STORE }}/history.html
