-- Edits a plan in Neovim as a user would. With kestrelc on PATH, from the repository's root:
--   nvim --clean --headless -l grammar/neovim/test.lua

local SETUP = "grammar/neovim/kestrel.lua"
local TIMEOUT_MS = 20000

-- Wide characters stand before the slip, so that its column differs in bytes, characters and UTF-16.
local plan = {
  "USING SPY",
  "LET level = or_high(30m)",
  'PLAN "突破🚀" budget 0.25R WHEN spot > levl',
  "      DO   buy 0.2R",
  "  STOP -0.4%",
}

---@param actual unknown
---@param expected unknown
local function assert_equal(actual, expected)
  assert(vim.deep_equal(actual, expected), ("expected %s, found %s"):format(vim.inspect(expected), vim.inspect(actual)))
end

---@param what string
---@param happened fun(): boolean
local function await(what, happened)
  assert(vim.wait(TIMEOUT_MS, happened, 10), "timed out waiting for " .. what)
end

---@param buffer integer
---@return string[]
local function lines(buffer)
  return vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
end

--- Waits for the buffer to change, then holds all of it to `plan`.
---@param edit fun()
local function assert_edits(edit)
  local before = lines(0)
  edit()
  await("an edit", function()
    return not vim.deep_equal(lines(0), before)
  end)
  assert_equal(lines(0), plan)
end

---@param row integer
---@param word string
---@return integer column in bytes, from 0
local function move_to(row, word)
  local column = assert(plan[row]:find(word, 1, true)) - 1
  vim.api.nvim_win_set_cursor(0, { row, column })
  return column
end

---@param name string
---@param run fun()
local function step(name, run)
  run()
  io.write("ok: " .. name .. "\n")
end

step("the manual shows the set-up lines", function()
  local block = "```lua\n" .. table.concat(vim.fn.readfile(SETUP), "\n") .. "\n```"
  local manual = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
  assert(manual:find(block, 1, true), "docs/editors.md differs from " .. SETUP)
end)

step("open", function()
  dofile(SETUP)
  local folder = vim.fn.tempname() .. "/my plans"
  vim.fn.mkdir(folder, "p")
  vim.fn.writefile(plan, folder .. "/broken.kst")
  vim.cmd.edit(vim.fn.fnameescape(folder .. "/broken.kst"))
  assert_equal({ vim.bo.filetype, vim.bo.commentstring }, { "kestrel", "# %s" })
end)

step("diagnose", function()
  await("a diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  local found = vim.diagnostic.get(0)
  local column = move_to(3, "levl")
  assert_equal(#found, 1)
  assert_equal({ found[1].lnum, found[1].col, found[1].end_col }, { 2, column, column + #"levl" })
  assert_equal(found[1].severity, vim.diagnostic.severity.ERROR)
  assert(found[1].message:find("levl"), found[1].message)
end)

step("fix", function()
  plan[3] = plan[3]:gsub("levl", "level")
  assert_edits(function()
    vim.lsp.buf.code_action({
      apply = true,
      filter = function(action)
        return action.kind == "quickfix"
      end,
    })
  end)
  await("the diagnostic to go", function()
    return #vim.diagnostic.get(0) == 0
  end)
end)

step("complete", function()
  -- Insert mode ends when the keys run out, so a key of its own waits for the menu.
  vim.keymap.set("i", "<F2>", function()
    vim.wait(TIMEOUT_MS, function()
      return #vim.fn.complete_info({ "items" }).items > 0
    end, 10)
  end)
  vim.o.completeopt = "menuone,noinsert"
  vim.o.showmode = false
  move_to(3, "level")
  plan[3] = plan[3] .. " AND bid > level"
  assert_edits(function()
    vim.api.nvim_feedkeys(vim.keycode("A AND bid > lev<C-x><C-o><F2><C-y><Esc>"), "tx", false)
  end)
end)

step("hover", function()
  move_to(3, "突破")
  vim.lsp.buf.hover()
  await("the hover window", function()
    return vim.b.lsp_floating_preview ~= nil
  end)
  local shown = table.concat(lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)), "\n")
  assert(shown:find("0.25R", 1, true) and shown:find("0.4% below the entry", 1, true), shown)
  assert_equal(lines(0), plan)
end)

step("rename", function()
  move_to(3, "level")
  for row, line in ipairs(plan) do
    plan[row] = line:gsub("level", "ceiling")
  end
  assert_edits(function()
    vim.lsp.buf.rename("ceiling")
  end)
end)

step("format", function()
  plan = {
    "USING SPY",
    "LET ceiling = or_high(30m)",
    "",
    'PLAN "突破🚀" budget 0.25R',
    "  WHEN spot > ceiling AND bid > ceiling",
    "  DO buy 0.2R",
    "  STOP -0.4%",
  }
  assert_edits(function()
    vim.lsp.buf.format({ timeout_ms = TIMEOUT_MS })
  end)
end)
