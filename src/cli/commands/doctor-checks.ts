import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { hubToken } from "../../datasets/hub/hub-client.js";
import { parseRuntimeSupport, RUNTIME_ARGS } from "../../drama/clips/download/requirements.js";
import type { SelfTest } from "../../memento/decode/vllm/self-test.js";
import { findNativeRuntime } from "../../models/onnx/native-runtime.js";
import { memoizedAsync } from "../../support/memo.js";
import { PEERS } from "../../support/package.js";
import { INSTALL_COMMANDS } from "../../support/programs.js";

export interface Probe {
  name: string;
  /** The version that was found, or a word such as "set", and never a secret. Null if it is missing. */
  found: string | null;
  required: boolean;
  needed_for: string;
  how_to_get: string;
}

async function output(program: string, ...args: string[]): Promise<string> {
  const { stdout, stderr } = await promisify(execFile)(program, args, { timeout: 15_000 });
  return stdout + stderr;
}

/** With no link, yt-dlp prints what it has found on this machine and then fails, so its error output is read. */
const ytDlpSupport = memoizedAsync(async () =>
  parseRuntimeSupport(
    await output("yt-dlp", "--ignore-config", "--verbose", ...RUNTIME_ARGS).catch(({ stderr }) => `${stderr}`),
  ),
);

/** What `recapkit doctor` looks for. It looks only at this machine, and sends nothing anywhere. */
const PROBES: (Omit<Probe, "found"> & { find: () => Promise<string | undefined> })[] = [
  {
    name: "Node.js",
    required: true,
    needed_for: "everything",
    how_to_get: "install 20.19 or later from https://nodejs.org",
    find: async () => {
      const [major, minor] = process.versions.node.split(".").map(Number);
      return major > 20 || (major === 20 && minor >= 19) ? process.versions.node : undefined;
    },
  },
  {
    name: "SQLite",
    required: true,
    needed_for: "resuming and stored replies",
    how_to_get: "install recapkit again without --omit=optional, which drops libsql's binary",
    find: async () => {
      const db = new (await import("../../jobs/state/sqlite.js")).Database(":memory:", 0);
      const version = db.value<string>("SELECT sqlite_version()");
      db.close();
      return version;
    },
  },
  {
    name: "onnxruntime-node",
    required: false,
    needed_for: "the local classifier and embedder, at full speed",
    how_to_get: "with npm on the PATH, the first local model installs it",
    find: async () => {
      const folder = findNativeRuntime();
      return folder && createRequire(import.meta.url)(`${folder}/package.json`).version;
    },
  },
  {
    name: "node-llama-cpp",
    required: false,
    needed_for: "running a GGUF, and writing one after training",
    how_to_get: `npm install node-llama-cpp@${PEERS["node-llama-cpp"]}, beside recapkit`,
    find: async () => {
      const { gpu } = await (await import("../../memento/decode/llama/runtime.js")).loadRuntime();
      return `${PEERS["node-llama-cpp"]} (${gpu || "cpu"})`;
    },
  },
  {
    name: "ffmpeg",
    required: false,
    needed_for: "drama build, fetch, locate, shots, train and eval",
    how_to_get: INSTALL_COMMANDS.ffmpeg,
    find: async () => /version (\S+)/.exec(await output("ffmpeg", "-version"))?.[1],
  },
  {
    name: "yt-dlp",
    required: false,
    needed_for: "drama fetch and locate",
    how_to_get: INSTALL_COMMANDS["yt-dlp"],
    find: async () => (await output("yt-dlp", "--ignore-config", "--version")).split("\n")[0].trim(),
  },
  {
    name: "JavaScript runtime for yt-dlp",
    required: false,
    needed_for: "YouTube in drama fetch and locate",
    how_to_get: `yt-dlp takes Deno 2.3 or Node 22, or later. ${INSTALL_COMMANDS["yt-dlp"]} brings Deno`,
    find: async () => (await ytDlpSupport()).runtime,
  },
  {
    name: "yt-dlp-ejs",
    required: false,
    needed_for: "YouTube in drama fetch and locate",
    how_to_get: INSTALL_COMMANDS["yt-dlp"],
    find: async () => (await ytDlpSupport()).solver,
  },
  {
    name: "uv",
    required: false,
    needed_for: "memento train and drama train",
    how_to_get: "see https://docs.astral.sh/uv; with Python and pip, the first training fetches it",
    find: async () => {
      const { fetchedUv } = await import("../../training/environment.js");
      return /uv (\S+)/.exec(await output("uv", "--version").catch(() => output(fetchedUv(), "--version")))?.[1];
    },
  },
  {
    name: "API key",
    required: false,
    needed_for: "--model on a paid server",
    how_to_get: "set OPENAI_API_KEY, and OPENAI_BASE_URL for a provider other than OpenAI",
    find: async () => (process.env.OPENAI_API_KEY ? "set" : undefined),
  },
  {
    name: "Hub token",
    required: false,
    needed_for: "gated or private hf: inputs",
    how_to_get: "set HF_TOKEN to a token from https://huggingface.co/settings/tokens",
    find: async () => (hubToken() ? "set" : undefined),
  },
  {
    name: "llama-server",
    required: false,
    needed_for: "--model on this machine",
    how_to_get: "conda install -c conda-forge llama.cpp, or brew install llama.cpp",
    find: async () => /version: (\S+)/.exec(await output("llama-server", "--version"))?.[1] ?? "present",
  },
  {
    name: "Python datasets",
    required: false,
    needed_for: "loading a built dataset in Python",
    how_to_get: "pip install datasets",
    find: async () => {
      const python = process.platform === "win32" ? "python" : "python3";
      return (await output(python, "-c", "from importlib.metadata import version; print(version('datasets'))")).trim();
    },
  },
];

export function probeAll(): Promise<Probe[]> {
  return Promise.all(
    PROBES.map(async ({ find, ...probe }) => ({ ...probe, found: (await find().catch(() => undefined)) ?? null })),
  );
}

export function vllmProbe(test: SelfTest | undefined): Probe {
  return {
    name: "vLLM",
    required: false,
    needed_for: "--engine vllm",
    how_to_get:
      test?.missing && "error" in test
        ? test.error
        : "on Linux with an NVIDIA GPU, its first use installs it; or name a Python that has it with --python",
    found: test && !test.missing ? ("error" in test ? "present" : `${test.vllm} (${test.device})`) : null,
  };
}
