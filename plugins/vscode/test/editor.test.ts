import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { openFile, runCommand, which, Workbench, write } from "./workbench.ts";

test("diagnostics follow the buffer, markers have lenses, and a quick fix mends a fault", async (context) => {
  const page = await new Workbench(context).open("prompts.py");
  const error = page.locator(".squiggly-error");
  await error.waitFor();

  await page.keyboard.press("F8");
  await page.locator(".marker-widget").getByText("so the cache misses every minute").waitFor();
  await page.locator(".marker-widget").getByText("sent here").waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Shift+End");
  await page.keyboard.insertText("9");
  await error.waitFor({ state: "detached" });
  await runCommand(page, "File: Revert File");
  await error.waitFor();

  await openFile(page, "triage.py");
  await page.locator(".codelens-decoration").getByText(/tokens.marked;.minimum.4,096/).waitFor();
  if (process.env.SCREENSHOT) {
    await runCommand(page, "View: Split Editor Down");
    await openFile(page, "prompts.py");
    await error.nth(1).waitFor();
    await page.keyboard.press("F8");
    await page.locator(".marker-widget").getByText("sent here").waitFor();
    await page.screenshot({ path: process.env.SCREENSHOT });
  }

  await openFile(page, "tools.py");
  const warning = page.locator(".squiggly-warning");
  await warning.waitFor();
  await page.keyboard.press("F8");
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget").getByText(/^Sort/).waitFor();
  await page.keyboard.press("Enter");
  await warning.waitFor({ state: "detached" });
  assert.match(await page.locator('.monaco-editor[data-uri$="/tools.py"] .view-lines').innerText(), /sorted\(/);
});

test("a missing prefixlint is explained, and then found in the selected environment", async (context) => {
  const workbench = new Workbench(context);
  const bin = path.join(workbench.home, "environment/bin");
  // A stand-in for the Python extension, which is in no package that a test can install.
  const python = path.join(workbench.extensions, "ms-python.python-1.0.0");
  const manifest = { publisher: "ms-python", name: "python", version: "1.0.0", main: "main.js", activationEvents: [] };
  write(path.join(python, "package.json"), JSON.stringify({ ...manifest, engines: { vscode: "^1.110.0" } }));
  write(
    path.join(python, "main.js"),
    `exports.activate = () => ({ environments: {
      getActiveEnvironmentPath: () => ({ id: "selected" }),
      resolveEnvironment: async () => ({ executable: { uri: { fsPath: ${JSON.stringify(`${bin}/python`)} } } }),
      onDidChangeActiveEnvironmentPath: () => ({ dispose() {} }),
    } });`,
  );
  const page = await workbench.open("prompts.py", { isOnPath: false });
  await page.locator(".notifications-toasts").getByText(/prefixlint was not found.*pip install/).waitFor();

  write(path.join(bin, "prefixlint"), `#!/bin/sh\nexec "${which("prefixlint")}" "$@"\n`);
  await runCommand(page, "prefixlint: Restart Server");
  await page.locator(".squiggly-error").waitFor();
});

test("the program that a workspace names runs only once the workspace is trusted", async (context) => {
  const workbench = new Workbench(context);
  const trace = path.join(workbench.home, "it-ran");
  write(path.join(workbench.project, "own"), `#!/bin/sh\ntouch "${trace}"\nexec "${which("prefixlint")}" "$@"\n`);
  write(path.join(workbench.project, ".vscode/settings.json"), '{"prefixlint.path": "own"}');
  const page = await workbench.open("prompts.py", { isTrusted: false });
  await page.locator(".squiggly-error").waitFor();
  assert.equal(existsSync(trace), false);

  await page.locator(".statusbar").getByText("Restricted Mode").click();
  await page.getByRole("button", { name: /^Trust/ }).first().click();
  await context.waitFor(() => assert.ok(existsSync(trace)), { timeout: 120_000 });
});
