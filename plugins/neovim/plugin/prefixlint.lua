if vim.g.loaded_prefixlint then
  return
end
vim.g.loaded_prefixlint = true

if vim.fn.has('nvim-0.12') == 0 then
  vim.notify('prefixlint needs Neovim 0.12 or later', vim.log.levels.WARN)
  return
end

vim.filetype.add({ extension = { j2 = 'jinja', jinja2 = 'jinja', prompt = 'text' } })
vim.lsp.enable('prefixlint')

-- Neovim only writes to its log when a server is missing, and silence would read as a clean check.
vim.api.nvim_create_autocmd('FileType', {
  group = vim.api.nvim_create_augroup('prefixlint', {}),
  pattern = 'python',
  once = true,
  callback = function()
    local prefixlint = require('prefixlint')
    if vim.lsp.is_enabled('prefixlint') and not prefixlint.is_installed() then
      vim.notify('prefixlint was not found. ' .. prefixlint.advice, vim.log.levels.WARN)
    end
  end,
})
