local M = {}

function M.check()
  local prefixlint = require('prefixlint')
  vim.health.start('prefixlint')
  if prefixlint.is_installed() then
    vim.health.ok('the server is ' .. vim.inspect(vim.lsp.config.prefixlint.cmd))
  else
    vim.health.error('prefixlint was not found', prefixlint.advice)
  end
end

return M
