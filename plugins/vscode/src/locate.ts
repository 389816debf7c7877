// Which prefixlint to run. It imports nothing from VS Code, so that it can be tested alone.

import { accessSync, constants, realpathSync, statSync } from "node:fs";
import path from "node:path";

const PROGRAM = process.platform === "win32" ? "prefixlint.exe" : "prefixlint";

export interface Places {
  /** The setting `prefixlint.path`. */
  setting: string;
  /** The interpreter of the selected Python environment. */
  interpreter: string | undefined;
  searchPath: string;
  folders: string[];
  isTrusted: boolean;
}

export function locate(places: Places): string | undefined {
  return candidates(places).find((file) => isProgram(file) && (places.isTrusted || !liesIn(places.folders, file)));
}

function candidates({ setting, interpreter, searchPath, folders, isTrusted }: Places): string[] {
  // A wrong setting is reported, and not passed over for some other version.
  if (setting) {
    return [path.resolve(folders[0] ?? "", setting)];
  }
  // A workspace can select its own environment. On Windows, conda keeps programs in a folder beside the interpreter.
  const home = isTrusted && interpreter ? path.dirname(interpreter) : undefined;
  const environment = home ? [home, path.join(home, "Scripts")] : [];
  return [...environment, ...searchPath.split(path.delimiter)]
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, PROGRAM));
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** A link in the workspace is the workspace's choice wherever it leads, and so is a link that leads into it. */
function liesIn(folders: string[], file: string): boolean {
  const spellings = [file, path.join(real(path.dirname(file)), path.basename(file)), real(file)];
  return folders
    .flatMap((folder) => [folder, real(folder)])
    .flatMap((folder) => spellings.map((spelling) => path.relative(folder, spelling)))
    .some((relative) => relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative));
}

function real(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}
