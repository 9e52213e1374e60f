/** @file Runs the TextMate grammar in the engine of VS Code, over the documents given as arguments. */

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

/** @typedef {{ text: string, scope: string, before: string }} Token */

/** What a token looks like, and the scopes that it may then have. @type {[RegExp, RegExp][]} */
const DUE = [
  [/^#/, /^comment/],
  [/^[$.]?\d/, /^(constant\.numeric|string\.unquoted\.symbol)/],
  [/^(true|false)$/i, /^constant\.language/],
  [/\S/, /^(?!source)/],
];

/** A line, a token in it, and the start of its scope. */
const SAMPLES = [
  ["using BRK.B, ARM", "BRK.B", "string.unquoted.symbol"],
  ["using BRK.B, ARM", "ARM", "string.unquoted.symbol"],
  ["USING # which\n 1INCH/USDT crypto", "1INCH/USDT", "string.unquoted.symbol"],
  ["USING signal ES=F exec ON", "ON", "string.unquoted.symbol"],
  ["PLAN stop-run budget 1R", "stop-run", "entity.name.type"],
  ["PLAN a ARM exit Cancel-If x", "exit", "entity.name.type"],
  ["PLAN a ARM exit Cancel-If x", "Cancel-If", "keyword.control.clause"],
  ["WHEN plan(dip-2).done", "plan", "support.function"],
  ["DO buy 100 write 1 ATM C", "write", "keyword.control.clause"],
  ["PARAM roll = 21", "roll", "variable.other"],
  ["DO short 1 @ stop LOD", "stop", "keyword.other"],
  ["TP 2 * stop_distance", "stop_distance", "support.variable"],
  ["DO buy 1 @ moc", "moc", "constant.language"],
  ["EXIT t-10", "t-10", "constant.numeric"],
  ["DO buy 1 520C 45DTE", "C", "keyword"],
  ["DO buy 1 520C 45DTE", "45DTE", "constant.numeric"],
  ["ttl 9:45:30 utc", "9:45:30", "constant.numeric.clock"],
  ["SWEEP n 5..20", "20", "constant.numeric"],
  ["WHEN SMA(5, 1d) > vwap", "SMA", "support.function"],
  ["WHEN SMA(5, 1d) > vwap", "vwap", "support.variable"],
  ["LET x = stop_gap", "stop_gap", "variable.other"],
];

const loaded = load();

for (const file of process.argv.slice(2)) {
  test(`every token of ${file} has its scope`, async () => {
    for (const { text, scope, before } of await tokenise(fs.readFileSync(file, "utf8"))) {
      const due = DUE.find(([look]) => look.test(text));
      if (due) assert.match(scope, due[1], `${before}${text}`);
      assert.equal(scope.startsWith("comment"), text.includes("#"), `${before}${text}`);
      if (before === "" && due && !text.startsWith("#")) assert.match(scope, /^keyword\.control\.statement/, text);
    }
  });
}

test("a word is known by its place", async () => {
  for (const [line, text, scope] of SAMPLES) {
    const token = (await tokenise(line)).find((token) => token.text === text);
    assert.ok(token?.scope.startsWith(scope), `${text} in ${line} is ${token?.scope}`);
  }
});

async function load() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const file = require.resolve("./kestrel.tmLanguage.json");
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(file, "utf8"), file),
  });
  const grammar = await registry.loadGrammar("source.kestrel");
  assert.ok(grammar);
  return grammar;
}

/**
 * @param {string} document
 * @returns {Promise<Token[]>}
 */
async function tokenise(document) {
  const grammar = await loaded;
  let state = textmate.INITIAL;
  return document.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) => ({
      text: line.slice(startIndex, endIndex),
      scope: scopes[scopes.length - 1],
      before: line.slice(0, startIndex),
    }));
  });
}
