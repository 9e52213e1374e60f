const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { files: ["src/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    files: ["tests/**"],
    languageOptions: { sourceType: "commonjs", globals: { ...globals.node, document: "readonly" } },
  },
];
