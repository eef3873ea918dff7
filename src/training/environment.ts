import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { cacheFolder } from "../support/cache-folder.js";
import { RecapkitError } from "../support/errors.js";
import { shortHashOf } from "../support/hash.js";
import { PACKAGE_ROOT } from "../support/package.js";
import { withoutPasswords } from "../support/text.js";
import type { TrainSettings } from "./options.js";

export const PYTHON_PROJECT: string = fileURLToPath(new URL("python", PACKAGE_ROOT));

const HOW_TO_GET_UV = "Install uv (https://docs.astral.sh/uv), or name a Python of your own with --python.";

/** Returns the user's Python, or sets one up with uv. That environment is reused until the dependencies change. */
export async function findPython({ python, signal, onNotice }: TrainSettings): Promise<string> {
  const userPython = python ?? process.env.RECAPKIT_PYTHON;
  if (userPython) return userPython;
  const project = join(PYTHON_PROJECT, "pyproject.toml");
  const folder = cacheFolder(`train-${shortHashOf(readFileSync(project, "utf8"))}`);
  const [interpreter, readyFile] = [programIn(folder, "python"), join(folder, "ready")];
  if (existsSync(readyFile) && existsSync(interpreter)) return interpreter;

  onNotice?.(`Installing PyTorch and TRL in ${folder}. It is done once, and takes a few minutes and about 7 GB.`);
  const uv = await findUv(signal);
  await runSetupCommand(uv, ["venv", "--no-project", "--allow-existing", "--python", ">=3.10", folder], signal);
  const install = ["pip", "install", "--compile-bytecode", "--python", interpreter, "--extra", "train", "-r", project];
  await runSetupCommand(uv, install, signal);
  writeFileSync(readyFile, "");
  return interpreter;
}

/** Returns the uv on the PATH, or else installs uv from PyPI in the cache folder. */
async function findUv(signal?: AbortSignal): Promise<string> {
  if (!(await execa("uv", ["--version"], { reject: false })).failed) return "uv";
  const folder = cacheFolder("uv");
  await runSetupCommand(process.platform === "win32" ? "python" : "python3", ["-m", "venv", folder], signal);
  await runSetupCommand(programIn(folder, "python"), ["-m", "pip", "install", "--quiet", "uv"], signal);
  return fetchedUv();
}

/** The path of the uv that `findUv` installs. It may not exist yet. */
export function fetchedUv(): string {
  return programIn(cacheFolder("uv"), "uv");
}

function programIn(environment: string, name: string): string {
  return process.platform === "win32" ? join(environment, "Scripts", `${name}.exe`) : join(environment, "bin", name);
}

async function runSetupCommand(program: string, args: string[], cancelSignal?: AbortSignal): Promise<void> {
  const { failed, all, shortMessage } = await execa(program, args, { cancelSignal, all: true, reject: false });
  cancelSignal?.throwIfAborted();
  if (!failed) return;
  const lastLines = withoutPasswords(all || String(shortMessage))
    .split("\n")
    .slice(-12);
  throw new RecapkitError("no_python", ["Python could not be set up:", ...lastLines, HOW_TO_GET_UV].join("\n"));
}
