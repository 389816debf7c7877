#!/usr/bin/env bash
# Runs each plugin in its real editor. docs/editors.md says what must be on PATH.
set -euo pipefail
cd "$(dirname "$0")"

for program in prefixlint nvim code-server npm "${CHROMIUM:-chromium}"; do
  command -v "$program" >/dev/null || { echo "error: $program is not on PATH; see docs/editors.md" >&2; exit 2; }
done

nvim --clean --headless -l neovim/test/editor.lua

cd vscode
npm ci --no-audit --no-fund
npm run package
npm test
