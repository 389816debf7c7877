// A real VS Code with the packaged extension: code-server on loopback, in headless Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";
import { chromium, type Page } from "playwright-core";

const EXTENSION = path.dirname(import.meta.dirname);
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off", comments: "off", strings: "off" },
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.colorTheme": "Default Light Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export function which(program: string): string {
  return execFileSync("which", [program], { encoding: "utf8" }).trim();
}

export function write(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o755 });
}

export class Workbench {
  readonly home = mkdtempSync(path.join(tmpdir(), "prefixlint-"));
  readonly project = path.join(this.home, "bookshop");
  readonly extensions = path.join(this.home, "extensions");
  private readonly cleanup = new AsyncDisposableStack();

  constructor(test: TestContext) {
    test.after(() => this.cleanup.disposeAsync());
    this.cleanup.defer(() => rmSync(this.home, { recursive: true, force: true, maxRetries: 5 }));
    cpSync(path.join(EXTENSION, "../../examples/bookshop"), this.project, { recursive: true });
    write(path.join(this.home, "data/User/settings.json"), JSON.stringify(SETTINGS));
  }

  async open(file: string, { isTrusted = true, isOnPath = true } = {}): Promise<Page> {
    const program = which("code-server");
    // code-server needs the Node.js that lies beside it.
    const searchPath = [path.dirname(program), ...(isOnPath ? [path.dirname(which("prefixlint"))] : []), "/usr/bin", "/bin"];
    const env = { HOME: this.home, PATH: searchPath.join(path.delimiter), EXTENSIONS_GALLERY: "{}" };
    // VS Code takes its environment from a login shell, where the system's profile may replace PATH.
    write(path.join(this.home, ".profile"), `export PATH='${env.PATH}'\n`);
    const folders = ["--user-data-dir", path.join(this.home, "data"), "--extensions-dir", this.extensions];
    execFileSync(program, [...folders, "--install-extension", path.join(EXTENSION, "dist/prefixlint.vsix")], { env });

    const offline = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
    const flags = ["--bind-addr", "127.0.0.1:0", "--auth", "none", ...offline];
    const trust = isTrusted ? ["--disable-workspace-trust"] : [];
    const server = spawn(program, [...folders, ...flags, ...trust], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
    this.cleanup.defer(async () => {
      // The whole group, which holds the extension host and the language server.
      process.kill(-server.pid!, "SIGKILL");
      await once(server, "exit");
    });
    const address = await new Promise<string>((resolve, reject) => {
      server.stdout.on("data", (output) => {
        const found = /listening on (http:\S+)/.exec(String(output));
        if (found) resolve(found[1]);
      });
      server.on("exit", () => reject(new Error("code-server stopped")));
    });

    // The test needs nothing from beyond this machine, so no other host is looked up.
    const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    const browser = await chromium.launch({ executablePath: which(process.env.CHROMIUM ?? "chromium"), args });
    this.cleanup.defer(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, locale: "en-US" });
    page.setDefaultTimeout(45_000);
    await page.goto(`${address}?folder=${encodeURIComponent(this.project)}`);
    await openFile(page, file);
    return page;
  }
}

export async function openFile(page: Page, file: string): Promise<void> {
  await page.locator(".explorer-folders-view").getByText(file, { exact: true }).dblclick();
  await page.locator(`.monaco-editor[data-uri$="/${file}"]`).waitFor();
}

export async function runCommand(page: Page, name: string): Promise<void> {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`>${name}`);
  await page.locator(".quick-input-list .monaco-list-row").getByText(name, { exact: true }).first().click();
}
