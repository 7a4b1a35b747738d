# Runs one list of jobs, as "plumb roots list" or "plumb roots affected" gives it.
name: wave

on:
  workflow_call:
    inputs:
      command:
        description: review (the plan of a pull request), plan (the same after the merge), apply or drift
        type: string
        required: true
      jobs:
        type: string
        required: true
      base:
        description: For review, the commit whose guard applies too
        type: string

jobs:
  roots:
    name: ${{ inputs.command }} ${{ matrix.job.title }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(inputs.jobs) }}
    env:
      BASE: ${{ inputs.base }}
      ROOTS: ${{ matrix.job.roots }}
      RESULTS: results/${{ inputs.command }}-${{ matrix.job.id }}.json
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: ./.github/actions/setup-plumb
      # Large providers' schemas. The default branch never restores what a pull request has saved.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/plumb
          key: plumb-${{ matrix.job.id }}-${{ github.run_id }}
          restore-keys: |
            plumb-${{ matrix.job.id }}-
            plumb-

      - if: inputs.command == 'drift'
        run: plumb roots drift -names="$ROOTS" -out="$RUNNER_TEMP/$RESULTS"

      - if: inputs.command == 'review'
        run: plumb roots plan -names="$ROOTS" -base="$BASE" -out="$RUNNER_TEMP/$RESULTS" -contract-out="$RUNNER_TEMP/contract.json"
      - if: inputs.command == 'review'
        uses: actions/upload-artifact@v4
        with:
          name: contract-${{ matrix.job.id }}
          path: ${{ runner.temp }}/contract.json
          overwrite: true

      - if: inputs.command == 'plan' || inputs.command == 'apply'
        uses: actions/download-artifact@v5
        with:
          name: contracts
          path: ${{ runner.temp }}/contracts
      - if: inputs.command == 'plan'
        run: plumb roots plan -names="$ROOTS" -contract="$RUNNER_TEMP/contracts" -out="$RUNNER_TEMP/$RESULTS"
      - if: inputs.command == 'apply'
        name: Refuse to run again once a later commit has been applied
        run: git merge-base --is-ancestor refs/tags/applied HEAD
      - if: inputs.command == 'apply'
        run: plumb roots apply -auto-approve -verify -names="$ROOTS" -contract="$RUNNER_TEMP/contracts" -out="$RUNNER_TEMP/$RESULTS"

      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ inputs.command }}-${{ matrix.job.id }}
          path: ${{ runner.temp }}/results
          overwrite: true
