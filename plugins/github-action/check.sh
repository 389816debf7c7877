#!/usr/bin/env bash
# Runs the prefixlint that is given as the argument, with the action's inputs.
set -eo pipefail
prefixlint=$1

read -r -a flags <<<"${INPUT_ARGS//$'\n'/ }"
paths=()
while IFS= read -r path; do
  [[ -z $path ]] || paths+=("$path")
done <<<"$INPUT_PATHS"

# On the first push of a branch, the commit before it is all zeros.
if [[ -n $INPUT_SINCE && ! $INPUT_SINCE =~ ^0+$ ]]; then
  since=$INPUT_SINCE
  if ! git rev-parse --quiet --verify --end-of-options "$since^{commit}" >/dev/null; then
    depth=()
    [[ $(git rev-parse --is-shallow-repository) == false ]] || depth=(--depth=1)
    # If this fails, prefixlint names the commit that it lacks.
    if git fetch --quiet --no-tags "${depth[@]}" --end-of-options origin "${since#origin/}"; then
      since=$(git rev-parse FETCH_HEAD)
    fi
  fi
  flags+=("--since=$since")
fi

if [[ -n $INPUT_SARIF_FILE ]]; then
  "$prefixlint" check "${flags[@]}" --exit-zero --output-format sarif "--output-file=$INPUT_SARIF_FILE" -- "${paths[@]}"
fi
"$prefixlint" check "${flags[@]}" --output-format github -- "${paths[@]}"
