"use strict";

const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const PATH_SETTING = "kestrel.path";

/** @type {LanguageClient | undefined} */
let client;
// Restarts take turns, so that quick changes of the setting leave one server running.
let lastRestart = Promise.resolve();

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
function activate(context) {
  const outputChannel = vscode.window.createOutputChannel("Kestrel", { log: true });
  const restart = () => (lastRestart = lastRestart.then(stop).then(() => start(outputChannel)));
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("kestrel.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(PATH_SETTING) && restart()),
  );
  return restart();
}

/** @returns {Promise<void>} */
function deactivate() {
  return lastRestart.then(stop);
}

/**
 * @param {vscode.LogOutputChannel} outputChannel
 * @returns {Promise<void>}
 */
async function start(outputChannel) {
  const command = vscode.workspace.getConfiguration().get(PATH_SETTING, "") || "kestrelc";
  try {
    // Tried first, because the client's own report of a missing program names no mend.
    await promisify(execFile)(command, ["lsp", "--help"], { timeout: 10_000 });
    const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "kestrel" }));
    client = new LanguageClient("kestrel", "Kestrel", { command, args: ["lsp"] }, { documentSelector, outputChannel });
    await client.start();
  } catch (error) {
    void reportFailure(command, /** @type {NodeJS.ErrnoException} */ (error));
  }
}

/** @returns {Promise<void>} */
async function stop() {
  const old = client;
  client = undefined;
  // A server that failed or hangs must not keep the next one from starting.
  await old?.dispose().catch((error) => old.warn("The server did not stop cleanly.", error, false));
}

/**
 * @param {string} command
 * @param {NodeJS.ErrnoException} error
 * @returns {Promise<void>}
 */
async function reportFailure(command, error) {
  const cause = error.code === "ENOENT" ? "was not found" : `did not start (${error.message.trim()})`;
  const message = `"${command}" ${cause}. Install kestrelc on your PATH, or set ${PATH_SETTING} to its full path.`;
  if (await vscode.window.showErrorMessage(message, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", PATH_SETTING);
  }
}

module.exports = { activate, deactivate };
