name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # .ci/tools fetches most tools from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Alertmanager runs in a user namespace, which Ubuntu allows only to root by default.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # It does not run as root, so test/kubelet and test/nodes are skipped. They need a host with cgroup v1.
      - run: bash .ci/run
