name: prefixlint
description: Find the code that breaks LLM prompt caching, and show it as annotations.

inputs:
  paths:
    description: What to check, one path on each line.
    default: .
  args:
    description: More flags for `prefixlint check`, with spaces between them.
    default: ""
  since:
    description: Report only what this commit did not have. It is fetched if the clone lacks it.
    default: ""
  sarif-file:
    description: Also write a SARIF report to this file.
    default: ""
  working-directory:
    description: Where to run.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false

    # `-I` keeps Python from importing a `venv.py` or `pip.py` of the repository that is being checked.
    - name: Install prefixlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/prefixlint"
        "$RUNNER_TEMP/prefixlint/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH/../.."

    # Inputs come through the environment, so that none is ever read as shell code.
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/check.sh" "$RUNNER_TEMP/prefixlint/bin/prefixlint"
