// Finds or downloads onnxruntime-node. It is no plain dependency, because its install script downloads CUDA libraries
// on every Linux machine, and fails the whole install where only a registry can be reached.
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { cacheFolder } from "../../support/cache-folder.js";
import { messageOf } from "../../support/errors.js";
import { PACKAGE_ROOT, PEERS } from "../../support/package.js";
import { excerpt, withoutPasswords } from "../../support/text.js";

const NAME = "onnxruntime-node";
/** The oldest version that we accept is the one that we test. */
const VERSION = PEERS[NAME].replace("^", "");
const DAY_MS = 86_400_000;
const TIMEOUT_MS = 900_000;

const inCache = (...names: string[]): string => join(cacheFolder(NAME), ...names);
const packageIn = (project: string): string => join(project, "node_modules", NAME);
const failureFile = (): string => inCache(`${VERSION}.failed`);
const isRecent = (path: string): boolean =>
  Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < DAY_MS;

/** onnxruntime-node has CUDA only for Linux on x64. The second file is the driver under WSL. */
export function hasNvidiaGpu(): boolean {
  const isHidden = ["", "-1"].includes(process.env.CUDA_VISIBLE_DEVICES ?? "all");
  return !isHidden && process.arch === "x64" && ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"].some(existsSync);
}

/** The package's folder. A copy that the user has installed wins over the one in the cache. */
export function findNativeRuntime(): string | undefined {
  try {
    return dirname(createRequire(import.meta.url).resolve(`${NAME}/package.json`));
  } catch {
    return [packageIn(inCache(VERSION))].find(existsSync);
  }
}

let fetching: Promise<string | undefined> | undefined;

/** Installs the package in the cache. If that fails, or failed within a day, it returns the cause and the remedy. */
export function fetchNativeRuntime(options: HubOptions): Promise<string | undefined> {
  fetching ??= fetchUnlessFailed(options).finally(() => {
    fetching = undefined;
  });
  return fetching;
}

async function fetchUnlessFailed({ signal, onNotice }: HubOptions): Promise<string | undefined> {
  const explain = (cause: string): string =>
    `${NAME} could not be installed (${cause}). To try again within a day, delete ${failureFile()}.`;
  try {
    if (isRecent(failureFile())) return explain(readFileSync(failureFile(), "utf8"));
    onNotice?.(`Installing ${NAME} ${VERSION} in ${inCache()}. It is done once, and takes about 300 MB.`);
    await install(signal);
    return undefined;
  } catch (error) {
    signal?.throwIfAborted();
    const cause = excerpt(withoutPasswords(messageOf(error)), 300);
    // A cache that cannot be written has failed at once, and will again.
    await writeFile(failureFile(), cause).catch(() => undefined);
    return explain(cause);
  }
}

/** Works in a folder of its own and renames that, so neither a kill nor a second process leaves a partial copy in use. */
async function install(signal?: AbortSignal): Promise<void> {
  await mkdir(inCache(), { recursive: true });
  for (const name of await readdir(inCache()))
    if (name.startsWith("partial-") && !isRecent(inCache(name)))
      await rm(inCache(name), { recursive: true, force: true });
  const project = await mkdtemp(inCache("partial-"));
  try {
    // A folder from mkdtemp is private, and a cache may be shared.
    const copy = join(project, VERSION);
    await mkdir(copy);
    // The project that installed recapkit may have a registry of its own.
    const settings = fileURLToPath(new URL("../../.npmrc", PACKAGE_ROOT));
    if (existsSync(settings)) await symlink(settings, join(copy, ".npmrc")).catch(() => undefined);
    const flags = [
      "--prefix=.",
      "--global=false",
      "--ignore-scripts",
      "--prefer-offline",
      "--loglevel=error",
      "--no-audit",
      "--no-fund",
    ];
    await run("npm", ["install", ...flags, `${NAME}@${VERSION}`], copy, signal);
    await rm(join(copy, ".npmrc"), { force: true });
    // The package has no binary for some systems, such as Alpine.
    await run(process.execPath, ["--eval", `require("${NAME}")`], copy, signal);
    await installCudaProvider(packageIn(copy), signal);
    await rename(copy, inCache(VERSION));
  } catch (error) {
    // Another process may have finished first.
    if (!existsSync(packageIn(inCache(VERSION)))) throw error;
  } finally {
    await rm(project, { recursive: true, force: true });
  }
}

const CUDA_PROVIDER = "bin/napi-v6/linux/x64/libonnxruntime_providers_cuda.so";

export const hasCudaProvider = (folder: string): boolean => existsSync(join(folder, CUDA_PROVIDER));

/** The provider is too large for npm, so the package's own script fetches it. If that fails, loading a model says so. */
export async function installCudaProvider(folder: string, cancelSignal?: AbortSignal): Promise<void> {
  if (!hasNvidiaGpu() || hasCudaProvider(folder)) return;
  const env = { ONNXRUNTIME_NODE_INSTALL: "cuda12", ...process.env };
  const options = { env, cancelSignal, timeout: TIMEOUT_MS, stdio: "ignore", reject: false } as const;
  const { failed } = await execa(process.execPath, [join(folder, "script/install.js")], options);
  if (failed) await rm(join(folder, CUDA_PROVIDER), { force: true });
  cancelSignal?.throwIfAborted();
}

async function run(program: string, args: string[], cwd: string, cancelSignal?: AbortSignal): Promise<void> {
  const options = { cwd, cancelSignal, timeout: TIMEOUT_MS, stdin: "ignore", reject: false } as const;
  const { failed, stderr, shortMessage } = await execa(program, args, options);
  if (!failed) return;
  const errors = stderr?.match(/^(npm error|npm ERR!|Error:) .*/gm) ?? [];
  throw new Error(errors.slice(0, 4).join("; ") || shortMessage);
}
