vim.filetype.add({ extension = { kst = "kestrel", kestrel = "kestrel" } })
vim.lsp.config("kestrelc", { cmd = { "kestrelc", "lsp" }, filetypes = { "kestrel" } })
vim.lsp.enable("kestrelc")
vim.api.nvim_create_autocmd("FileType", {
  pattern = "kestrel",
  command = [[setlocal commentstring=#\ %s shiftwidth=2 expandtab]],
})
