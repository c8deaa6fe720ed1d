# Builds the wheels, the sdist and the plain programs. A tag such as v0.1.0 puts them into a draft release.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The page is the same everywhere, so it is built once. The sdist carries it to the other jobs.
  sdist:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: |
          rustup toolchain install 1.95 --profile minimal --target wasm32-unknown-unknown
          rustup default 1.95
      - run: pipx run build --sdist --outdir target/release-files
      - if: github.ref_type == 'tag'
        name: Check that the tag is the version
        run: test -f "target/release-files/cubinscope-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: target/release-files

  wheel:
    needs: sdist
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-gnu, python: '3.9' }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, python: '3.x' }
          - { runner: macos-latest, target: aarch64-apple-darwin, python: '3.x' }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, python: '3.x' }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, python: '3.x' }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v8
        with:
          name: sdist
          path: sdist
      - name: Take the page out of the sdist
        run: |
          tar -xzf sdist/*.tar.gz --directory sdist --strip-components 1
          cp -R sdist/crates/cli/page crates/cli/page
          cp sdist/pkg/python/cubinscope/cubinscope.js pkg/python/cubinscope
      # On Linux this builds in a container with glibc 2.17, so that it runs on old clusters.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: '2_17'
          rust-toolchain: '1.95'
          args: --release --out wheel
      - name: Test the wheel
        run: |
          python -m pip install pytest wheel/*.whl
          python -m pytest
      - name: Pack the program alone
        env:
          NAME: cubinscope-${{ matrix.target }}
        run: |
          mkdir files "$NAME"
          cp wheel/*.whl files
          python -m zipfile --extract wheel/*.whl unpacked
          cp unpacked/*.data/scripts/cubinscope* LICENSE-* README.md "$NAME"
          chmod +x "$NAME"/cubinscope*
          if [ "$RUNNER_OS" = Windows ]; then
            python -m zipfile --create "files/$NAME.zip" "$NAME"
          else
            tar -czf "files/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: files

  draft:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: files
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" files/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
