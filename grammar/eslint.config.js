const js = require("@eslint/js");
const globals = require("globals");

const TREE_SITTER_DSL = "alias choice field grammar optional prec repeat repeat1 seq token".split(" ");

module.exports = [
  { ignores: ["vscode/dist"] },
  js.configs.recommended,
  { languageOptions: { sourceType: "commonjs", globals: globals.node } },
  {
    files: ["tree-sitter-kestrel/grammar.js"],
    languageOptions: { globals: Object.fromEntries(TREE_SITTER_DSL.map((name) => [name, "readonly"])) },
    // Tree-sitter reads patterns with Rust's syntax, where a bracket in a class needs its backslash.
    rules: { "no-useless-escape": ["error", { allowRegexCharacters: ["["] }] },
  },
];
