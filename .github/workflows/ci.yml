name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"  # weekly, to catch a dependency's next break

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # .ci/run installs from a clone of it
      - uses: actions/setup-python@v7
        with:
          python-version: |
            3.11
            3.14
      - run: .ci/run

  # The README's two commands, on the systems and Pythons that the first job leaves out.
  readme:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: macos-latest, python: "3.14"}
          - {os: windows-latest, python: "3.14"}
          - {os: ubuntu-24.04-arm, python: "3.13"}
          - {os: ubuntu-latest, python: "3.12"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os != 'Windows'
        run: scripts/demo && scripts/test
      - if: runner.os == 'Windows'
        shell: cmd
        run: call scripts\demo.cmd && call scripts\test.cmd
