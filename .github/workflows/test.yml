# Tests that need a program which is not installed here are skipped. .ci/run installs them all.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # The tests of `update` start from the first release.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Set up the sandbox and the agents
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update --quiet
          sudo apt-get install --yes --quiet bubblewrap socat
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          npm install --global --allow-scripts=@anthropic-ai/claude-code \
            @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4
      - run: scripts/test
