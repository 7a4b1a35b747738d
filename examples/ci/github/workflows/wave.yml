# Runs one list of jobs, as "plumb roots list" or "plumb roots affected" gives it.
name: wave

on:
  workflow_call:
    inputs:
      command:
        description: plan, apply or drift
        type: string
        required: true
      jobs:
        type: string
        required: true

jobs:
  roots:
    name: ${{ inputs.command }} ${{ matrix.job.title }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(inputs.jobs) }}
    env:
      COMMAND: ${{ inputs.command }}
      ROOTS: ${{ matrix.job.roots }}
      JOB: ${{ matrix.job.id }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: ./.github/actions/setup-plumb
      - if: inputs.command != 'apply'
        run: plumb roots "$COMMAND" -names="$ROOTS" -out="results/$COMMAND-$JOB.json"
      - if: inputs.command == 'apply'
        name: Refuse to run again once a later commit has been applied
        run: git merge-base --is-ancestor refs/tags/applied HEAD
      - if: inputs.command == 'apply'
        run: plumb roots apply -auto-approve -verify -names="$ROOTS" -out="results/apply-$JOB.json"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: ${{ inputs.command }}-${{ matrix.job.id }}
          path: results
          overwrite: true
