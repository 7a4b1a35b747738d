name: Set up plumb
description: Puts plumb on PATH. Add the steps that sign in to your cloud here.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 24
    # The file is what "npm pack" makes in a checkout of plumb.
    - run: npm install --global ./tools/plumbline.tgz
      shell: bash
