import { delimiter, dirname, resolve, sep } from "node:path";
import { execa } from "execa";
import { RecapkitError } from "../../../support/errors.js";
import { canInstallVllm, findPython, PYTHON_PROJECT, pythonVariables } from "../../../training/environment.js";
import type { DecodeSettings } from "../options.js";

export const CHILD_MODULE = "recapkit._vllm.child";

export function vllmVariables(python: string): Record<string, string | undefined> {
  return {
    // On a GPU, kernels are compiled with the ninja that is installed beside Python.
    ...(python.includes(sep) && { PATH: [process.env.PATH, dirname(resolve(python))].filter(Boolean).join(delimiter) }),
    // vLLM's processes would otherwise listen for each other on the machine's public address.
    VLLM_HOST_IP: process.env.VLLM_HOST_IP ?? "127.0.0.1",
    ...(process.platform === "linux" && { GLOO_SOCKET_IFNAME: process.env.GLOO_SOCKET_IFNAME ?? "lo" }),
    // vLLM's CPU build would pin its threads to the same cores as any other vLLM on the machine.
    VLLM_CPU_OMP_THREADS_BIND: process.env.VLLM_CPU_OMP_THREADS_BIND ?? "nobind",
    // This is the key for the user's own servers. Ours is private already.
    VLLM_API_KEY: undefined,
    VLLM_LOGGING_COLOR: "0",
    ...pythonVariables(),
  };
}

export function cannotRunError(python: string, code: string): RecapkitError {
  return new RecapkitError(
    "no_python",
    `${python} cannot be run (${code}). Give --python a virtual environment, or its bin/python.`,
  );
}

export async function lacksPackageError(python: string, message: string): Promise<RecapkitError> {
  const remedy = (await canInstallVllm())
    ? `Install "${PYTHON_PROJECT}[vllm]" in it, or leave out --python and RECAPKIT_PYTHON.`
    : "Install a vLLM for this hardware in it (https://docs.vllm.ai), or run a GGUF file with --engine llama.cpp.";
  return new RecapkitError("no_python", `${python}: ${message}. ${remedy}`);
}

/** Downloads a model to the Hugging Face cache, where vLLM would put it, and returns its folder. */
export async function downloadModel(name: string, settings: DecodeSettings): Promise<string> {
  const python = await findPython(settings, "vllm");
  settings.onNotice?.(`Downloading ${name}, unless it is in the Hugging Face cache.`);
  const args = ["-m", CHILD_MODULE, "download", name, String(settings.vllmArgs?.revision ?? "main")];
  const { failed, code, stdout, stderr } = await execa(python, args, {
    env: vllmVariables(python),
    stdin: "ignore",
    cancelSignal: settings.signal,
    reject: false,
  });
  settings.signal?.throwIfAborted();
  if (code !== undefined) throw cannotRunError(python, code);
  if (!failed) return stdout.slice(stdout.lastIndexOf("\n") + 1);
  const cause = stderr.slice(stderr.lastIndexOf("\n") + 1);
  if (cause.startsWith("ModuleNotFoundError")) throw await lacksPackageError(python, cause);
  throw new RecapkitError("bad_model", `--model ${name} is not a folder, and could not be downloaded. ${cause}`);
}
