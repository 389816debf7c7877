---@type vim.lsp.Config
return {
  cmd = { require('prefixlint').program() or 'prefixlint', 'server' },
  -- An unsaved prompt file counts as much as unsaved code.
  filetypes = { 'python', 'markdown', 'text', 'jinja', 'xml', 'json', 'yaml', 'toml' },
  -- The repository comes first, since the server finds the projects inside it by itself.
  root_markers = { '.git', { 'prefixlint.toml', 'pyproject.toml' } },
}
