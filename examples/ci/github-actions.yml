# Copy to .github/workflows/. The runner needs Python 3.11 or newer, and a running adb server.
name: Verify on devices

on:
  workflow_dispatch:
    inputs:
      serials:
        description: The devices' serials, with commas between them
        required: true
      device_count:
        description: How many distinct devices must pass
        default: "1"
      fingerprint:
        description: The ro.build.fingerprint of the build
        required: true

permissions:
  contents: read

jobs:
  verify:
    runs-on: self-hosted
    timeout-minutes: 30
    env:
      # A checkout of adbgate, or git+https://HOST/PATH.git@COMMIT.
      ADBGATE_SOURCE: ${{ vars.ADBGATE_SOURCE }}
      SERIALS: ${{ inputs.serials }}
      DEVICE_COUNT: ${{ inputs.device_count }}
      FINGERPRINT: ${{ inputs.fingerprint }}
    steps:
      # This also clears the reports of an earlier job.
      - uses: actions/checkout@v7
      - name: Install
        run: |
          python3 -m venv --clear "$RUNNER_TEMP/adbgate"
          "$RUNNER_TEMP/adbgate/bin/pip" install "${ADBGATE_SOURCE:?}"
          echo "$RUNNER_TEMP/adbgate/bin" >> "$GITHUB_PATH"
      - name: Verify
        run: adbgate verify --serial="$SERIALS" --wait=300 --report-dir=reports/ci
      - name: Examine the host
        if: failure()
        run: adbgate doctor --serial="$SERIALS" --report-dir=reports/ci
      - name: Summarize
        if: always()
        run: adbgate summary reports/ci >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: adbgate-report-${{ github.run_attempt }}
          path: reports/ci
      - name: Gate
        run: adbgate gate reports/ci --devices="$DEVICE_COUNT" --fingerprint="$FINGERPRINT" --max-age=24h
