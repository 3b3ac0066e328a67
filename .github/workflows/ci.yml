name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  verify-fake:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --constraint=requirements-dev.txt .
      - run: adbgate verify --fake-device=healthy --report-dir=reports/ci
      - run: adbgate summary reports/ci >> "$GITHUB_STEP_SUMMARY"
        if: always()
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-${{ matrix.os }}-${{ matrix.python }}
          path: reports/ci
          if-no-files-found: error

  lint-and-test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: debian:12
      # The rig makes namespaces and mounts.
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - run: bash .ci/run
