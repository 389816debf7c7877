-- Edits a copy of the bookshop in a real Neovim, with the real server.

local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0])))
local project = vim.fn.tempname()
vim.system({ 'cp', '-R', plugin .. '/../../examples/bookshop', project }):wait()
vim.fn.writefile({}, project .. '/pyproject.toml')
vim.o.swapfile = false
vim.opt.runtimepath:prepend(plugin)
vim.cmd.runtime('plugin/prefixlint.lua')

local function await(what, condition)
  assert(vim.wait(60000, condition, 20), 'never saw that ' .. what)
  io.stdout:write('ok: ', what, '\n')
end

--- Whether the buffer has just one diagnostic, of this rule and on this text.
local function shows(rule, text)
  local all = vim.diagnostic.get(0)
  local one = all[1]
  return #all == 1
    and one.code == rule
    and vim.api.nvim_buf_get_text(0, one.lnum, one.col, one.end_lnum, one.end_col, {})[1] == text
end

local function is_clean()
  return #vim.diagnostic.get(0) == 0
end

local function choose(title)
  vim.diagnostic.jump({ diagnostic = vim.diagnostic.get(0)[1] })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title:match(title) ~= nil
    end,
  })
end

vim.cmd.edit(project .. '/prompts.py')
await('the clock is marked', function()
  return shows('clock-in-prefix', 'datetime.now()')
end)

vim.cmd([[%s/now = datetime/now = "Grüße 🙂 " + datetime/]])
vim.fn.append(0, { 'import os' })
await('an unsaved edit with wide characters moves the mark', function()
  return vim.diagnostic.get(0)[1].lnum == 8 and shows('clock-in-prefix', 'datetime.now()')
end)

choose('^Ignore')
await('"ignore here" clears it', is_clean)

vim.cmd.edit(project .. '/tools.py')
await('the set of tools is marked', function()
  return shows('unordered-tools', 'allowed')
end)
choose('^Sort')
await('the quick fix sorts it', function()
  return vim.fn.search('sorted(', 'nw') > 0 and is_clean()
end)

vim.cmd.edit(project .. '/triage.py')
vim.fn.search('"ephemeral"')
vim.lsp.buf.hover()
await('a hover gives the size of a prefix', function()
  local window = vim.b.lsp_floating_preview
  return window ~= nil and vim.fn.getbufoneline(vim.fn.winbufnr(window), 1):match('tokens marked; minimum 4,096') ~= nil
end)

vim.cmd.edit(project .. '/policy.md')
vim.fn.append('$', vim.fn['repeat'](vim.fn.getline(1, '$'), 12))
await('an unsaved prompt file clears a fault in the code that loads it', function()
  return #vim.diagnostic.get(vim.fn.bufnr('triage.py')) == 0
end)

vim.lsp.enable('prefixlint', false)
await('the server stops', function()
  return #vim.lsp.get_clients() == 0
end)

local without = vim.system({
  vim.v.progpath, '--clean', '--headless', '-n', '--cmd', 'set rtp^=' .. vim.fn.fnameescape(plugin),
  project .. '/app.py', '+qall',
}, { env = { PATH = project, VIRTUAL_ENV = project } }):wait()
await('a missing prefixlint is explained', function()
  return without.stderr:match('prefixlint was not found.*pip install') ~= nil
end)
