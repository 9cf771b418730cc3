name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        # A package needs a glibc as new as its builder's, so Linux is built on the oldest runner.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      # The source has a link, and texts that the programs must hold byte for byte.
      - run: git config --global core.symlinks true && git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - name: Check that the tag names this version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup update stable && ./install.sh --package packages
      - name: Test the programs that are packed
        run: |
          mkdir unpacked && tar -xzf packages/*.tar.gz -C unpacked --strip-components 1
          tests/platforms/answers.sh unpacked/bin
          cargo test --locked --workspace --lib --test gate
      - if: runner.os != 'Windows'
        run: tests/packages.sh packages
      - name: Tell every story with them
        if: runner.os == 'Linux'
        run: SKILL_PATCH_PROGRAMS=$PWD/unpacked/bin tests/run.sh
      - name: Install the wheel and the npm package
        if: runner.os == 'Windows'
        run: |
          pip install --no-index packages/*.whl && skill-patch demo
          npm install --offline --prefix npm ./packages/*.tgz && npm/node_modules/.bin/skill-patch --version
      # Each system has made the same package that picks among the others.
      - if: matrix.os != 'ubuntu-22.04'
        run: rm "packages/skill-patch-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: packages/skill*
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish the packages with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum skill* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes skill* SHA256SUMS
