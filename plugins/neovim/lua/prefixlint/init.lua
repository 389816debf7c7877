local M = {}

M.advice = 'With Python 3.15, run "pip install ." in a clone of prefixlint, or set cmd with vim.lsp.config().'

--- The prefixlint of the active environment, else the one on PATH. Never one that a project's files choose.
---@return string?
function M.program()
  local environment = vim.env.VIRTUAL_ENV or vim.env.CONDA_PREFIX
  local folder = vim.fn.has('win32') == 1 and 'Scripts' or 'bin'
  local own = environment and vim.fn.exepath(vim.fs.joinpath(environment, folder, 'prefixlint')) or ''
  local found = own ~= '' and own or vim.fn.exepath('prefixlint')
  return found ~= '' and found or nil
end

--- Whether the command can be run, which may be one that the user has set.
---@return boolean
function M.is_installed()
  local cmd = vim.lsp.config.prefixlint.cmd
  return type(cmd) ~= 'table' or vim.fn.executable(cmd[1]) == 1
end

return M
