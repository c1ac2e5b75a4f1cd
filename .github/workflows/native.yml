# Builds and tests on each system, first from source and then with the zip that users get.
name: Native

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  zips:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: mamba-org/setup-micromamba@v2
      - run: uv run --group release tools/build_extension.py --all
      - uses: actions/upload-artifact@v4
        with:
          name: repository
          path: dist

  test:
    needs: zips
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-latest, platform: linux_x64 }
          - { runner: windows-latest, platform: windows_x64 }
          - { runner: macos-latest, platform: macos_arm64 }
          - { runner: macos-15-intel, platform: macos_x64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Install the libraries that bpy loads
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -q
          sudo apt-get install -yq libegl1 libgl1 libsm6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1
      - name: Build from source, and test
        run: |
          uv run --group release tools/build_runtimes.py js
          uv run pytest -n auto
      - uses: actions/download-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: repository
          path: dist
      - name: Install the released zip in Blender
        if: ${{ !cancelled() }}
        run: VELORA_ZIP=$(echo dist/velora-*-${{ matrix.platform }}.zip) uv run pytest tests/addon/packaging/test_extension.py
