import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { cacheFolder } from "../support/cache-folder.js";
import { RecapkitError } from "../support/errors.js";
import { shortHashOf } from "../support/hash.js";
import { PACKAGE_ROOT } from "../support/package.js";
import { withoutPasswords } from "../support/text.js";

export const PYTHON_PROJECT: string = fileURLToPath(new URL("python", PACKAGE_ROOT));

const HOW_TO_GET_UV = "Install uv (https://docs.astral.sh/uv), or name a Python of your own with --python.";

/** The environments that recapkit installs, each named by its extras in pyproject.toml. */
const ENVIRONMENTS = {
  train: { holds: "PyTorch and TRL", gigabytes: 7, python: ">=3.10" },
  vllm: { holds: "vLLM", gigabytes: 9, python: ">=3.11,<3.15" },
  "train-vllm": { holds: "PyTorch, TRL and vLLM", gigabytes: 10, python: ">=3.11,<3.15" },
} as const;

export type EnvironmentName = keyof typeof ENVIRONMENTS;

export interface PythonSettings {
  python?: string;
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
}

const PROJECT_FILE = join(PYTHON_PROJECT, "pyproject.toml");
const READY_FILE = "ready";

/** Returns the user's Python, or sets one up with uv. That environment is reused until the dependencies change. */
export async function findPython(settings: PythonSettings, name: EnvironmentName = "train"): Promise<string> {
  const { signal, onNotice } = settings;
  const found = existingPython(settings, name);
  if (found) return found;
  const extras = name.split("-");
  if (extras.includes("vllm") && !(await canInstallVllm())) throw noGpuError();

  const { holds, gigabytes, python } = ENVIRONMENTS[name];
  const folder = folderOf(name);
  const interpreter = programIn(folder, "python");
  onNotice?.(`Installing ${holds} in ${folder}. It is done once, and takes a few minutes and about ${gigabytes} GB.`);
  const uv = await findUv(signal);
  await runSetupCommand(uv, ["venv", "--no-project", "--allow-existing", "--python", python, folder], signal);
  const wanted = [...extras.flatMap((extra) => ["--extra", extra]), "-r", PROJECT_FILE];
  await runSetupCommand(uv, ["pip", "install", "--compile-bytecode", "--python", interpreter, ...wanted], signal);
  writeFileSync(join(folder, READY_FILE), "");
  return interpreter;
}

/** The user's Python, or else an installed environment that has all that `name` has. It installs nothing. */
export function existingPython({ python }: PythonSettings, name: EnvironmentName): string | undefined {
  const installed = [folderOf(name), folderOf("train-vllm")]
    .filter((folder) => existsSync(join(folder, READY_FILE)))
    .map((folder) => programIn(folder, "python"));
  const given = python ?? process.env.RECAPKIT_PYTHON;
  return given ? interpreterOf(given) : installed.find((interpreter) => existsSync(interpreter));
}

/** A virtual environment's folder stands for its Python. A bare name such as `python` may be both a folder and a command. */
function interpreterOf(given: string): string {
  const inside = programIn(given, "python");
  const isFolder = basename(given) !== given && existsSync(given) && statSync(given).isDirectory();
  return isFolder || existsSync(inside) ? inside : given;
}

/** Whether PyPI's build of vLLM runs here. It needs Linux and an NVIDIA GPU. */
export async function canInstallVllm(): Promise<boolean> {
  if (process.platform !== "linux") return false;
  const { failed, stdout } = await execa("nvidia-smi", ["--list-gpus"], { reject: false, timeout: 60_000 });
  return !failed && /^GPU \d/m.test(stdout);
}

/** The variables that every Python child needs. A user's own Python does not have recapkit installed. */
export function pythonVariables(): Record<string, string> {
  return {
    PYTHONPATH: [join(PYTHON_PROJECT, "src"), process.env.PYTHONPATH].filter(Boolean).join(delimiter),
    // This keeps a folder of the user's, such as datasets/, from shadowing a package.
    PYTHONSAFEPATH: "1",
    PYTHONUTF8: "1",
    PYTHONUNBUFFERED: "1",
    HF_HUB_DISABLE_PROGRESS_BARS: "1",
    HF_HUB_DISABLE_TELEMETRY: "1",
    VLLM_NO_USAGE_STATS: "1",
    DO_NOT_TRACK: "1",
  };
}

function folderOf(name: EnvironmentName): string {
  return cacheFolder(`${name}-${shortHashOf(readFileSync(PROJECT_FILE, "utf8"))}`);
}

function noGpuError(): RecapkitError {
  const cause = process.platform === "linux" ? "nvidia-smi finds no GPU here" : "this is not Linux";
  const lines = [
    `vLLM was not installed: its build on PyPI needs Linux and an NVIDIA GPU, and ${cause}. Either:`,
    "  run a GGUF file, or the --out of a training, with --engine llama.cpp; or",
    "  install a vLLM for this hardware (https://docs.vllm.ai), and name its Python with --python.",
  ];
  return new RecapkitError("engine_unavailable", lines.join("\n"));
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
