name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The messages in tests/build_errors are this version's.
  RUSTUP_TOOLCHAIN: 1.95.0
  LANECAST_REQUIRE_GPU: 1

jobs:
  # Vulkan, on two versions of Mesa's software driver, and the lints.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .ci/run

  native:
    name: ${{ matrix.os }} (${{ matrix.backend }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, backend: metal }
          # With no GPU, Direct3D 12 has its software adapter.
          - { os: windows-2025, backend: dx12 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      WGPU_BACKEND: ${{ matrix.backend }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked --workspace --no-fail-fast
