import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { locate, type Places } from "../src/locate.ts";
import { write } from "./workbench.ts";

const home = mkdtempSync(path.join(tmpdir(), "prefixlint-"));
after(() => rmSync(home, { recursive: true }));
const at = (name: string) => path.join(home, name);
const [own, selected, system] = ["project/bin", "environment", "system"].map((name) => at(`${name}/prefixlint`));
[own, selected, system].forEach((file) => write(file, ""));
mkdirSync(at("links"));
symlinkSync(own, at("links/prefixlint"));

const usual: Places = {
  setting: "",
  interpreter: at("environment/python"),
  searchPath: at("system"),
  folders: [at("project")],
  isTrusted: true,
};

test("the setting comes first, then the selected environment, then PATH", () => {
  assert.equal(locate({ ...usual, setting: "bin/prefixlint" }), own);
  assert.equal(locate(usual), selected);
  assert.equal(locate({ ...usual, interpreter: at("bare/python") }), system);
});

test("a setting that names no program finds nothing", () => {
  assert.equal(locate({ ...usual, setting: "bin" }), undefined);
});

test("an untrusted workspace supplies no program, by any road", () => {
  const searchPath = ["", "bin", at("project/bin"), at("links"), at("system")].join(path.delimiter);
  assert.equal(locate({ ...usual, isTrusted: false, searchPath }), system);
  assert.equal(locate({ ...usual, isTrusted: false, setting: "bin/prefixlint" }), undefined);
});
