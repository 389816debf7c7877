// Starts `prefixlint server`, and starts it again when the choice of program may have changed.

import { homedir } from "node:os";
import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { locate } from "./locate.ts";

/** The files that the pre-commit hook runs for. */
const FILES = "**/*.{py,md,markdown,txt,prompt,j2,jinja,jinja2,tmpl,tpl,xml,json,yaml,yml,toml}";

let client: LanguageClient | undefined;
let python: PythonExtension | undefined;
let restarts = Promise.resolve();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("prefixlint", { log: true });
  // One after another, so that two changes in a row leave one server.
  const restart = () => (restarts = restarts.then(() => start(log)).catch((error) => log.error(error)));
  const followPython = async () => {
    if (!python && vscode.workspace.isTrusted && vscode.extensions.getExtension(PVSC_EXTENSION_ID)) {
      python = await PythonExtension.api();
      context.subscriptions.push(python.environments.onDidChangeActiveEnvironmentPath(restart));
    }
  };
  const connect = () => followPython().catch((error) => log.error(error)).then(restart);

  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("prefixlint.restart", connect),
    vscode.workspace.onDidGrantWorkspaceTrust(connect),
    // The Python extension is turned on only some time after trust is granted.
    vscode.extensions.onDidChange(() => !python && vscode.extensions.getExtension(PVSC_EXTENSION_ID) && connect()),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("prefixlint.path") && restart()),
  );
  await connect();
}

export async function deactivate(): Promise<void> {
  await restarts;
  await stop();
}

async function start(log: vscode.LogOutputChannel): Promise<void> {
  await stop();
  const setting = vscode.workspace.getConfiguration("prefixlint").get("path", "");
  const command = locate({
    setting,
    interpreter: await selectedInterpreter(),
    searchPath: process.env.PATH ?? "",
    folders: (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath),
    isTrusted: vscode.workspace.isTrusted,
  });
  if (!command) {
    void explainAbsence(setting);
    return;
  }
  log.info(`Starting ${command} server`);
  client = new LanguageClient(
    "prefixlint",
    // A version manager's shim picks its program by files in the working directory.
    { command, args: ["server"], options: vscode.workspace.isTrusted ? {} : { cwd: homedir() } },
    { documentSelector: [{ scheme: "file", pattern: FILES }], outputChannel: log },
  );
  await client.start();
}

async function stop(): Promise<void> {
  const stopping = client;
  client = undefined;
  // It throws if the server never started or has died, and then there is nothing to stop.
  await stopping?.dispose().catch(() => {});
}

async function selectedInterpreter(): Promise<string | undefined> {
  const environments = python?.environments;
  const selected = environments?.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]);
  return selected && (await environments?.resolveEnvironment(selected))?.executable.uri?.fsPath;
}

async function explainAbsence(setting: string): Promise<void> {
  const problem = setting
    ? "The setting prefixlint.path names no program that can be run. Correct it, or leave it empty."
    : "prefixlint was not found in the selected Python environment or on PATH. " +
      'With Python 3.15, run "pip install ." in a clone of prefixlint, or set prefixlint.path.';
  const restriction = vscode.workspace.isTrusted ? "" : " In Restricted Mode, nothing from the workspace is run.";
  const choice = await vscode.window.showWarningMessage(problem + restriction, "Try Again", "Open Settings");
  if (choice === "Try Again") {
    await vscode.commands.executeCommand("prefixlint.restart");
  } else if (choice === "Open Settings") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "prefixlint.path");
  }
}
