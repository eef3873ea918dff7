import { basename, dirname } from "node:path";
import type * as Peer from "node-llama-cpp";
import { codeOf, messageOf, RecapkitError } from "../../../support/errors.js";
import { memoizedAsync } from "../../../support/memo.js";
import { PEERS } from "../../../support/package.js";
import { bindFunctions, type LlamaFunctions } from "./functions.js";

/**
 * llama.cpp in this process. node-llama-cpp picks and loads the build for this machine's GPU, and we then call that
 * library ourselves: the package's own contexts give each sequence a fixed share of the cache, and cannot pool it.
 */
export interface Runtime {
  /** The node-llama-cpp module, which is an optional peer dependency. */
  nodeLlamaCpp: typeof Peer;
  llama: Peer.Llama;
  /** The GPU backend, or false. It is also false where Vulkan is installed but finds no device. */
  gpu: Peer.LlamaGpuType;
  call: LlamaFunctions;
  /** Returns the errors that llama.cpp has logged since the last call, as a sentence, or an empty string. */
  takeLoggedErrors(): Promise<string>;
}

const PINNED = PEERS["node-llama-cpp"];
const INSTALL = `npm install node-llama-cpp@${PINNED}`;
const MAX_LOGGED_ERRORS = 4;

export const loadRuntime: () => Promise<Runtime> = memoizedAsync(async () => {
  const nodeLlamaCpp = await import("node-llama-cpp").catch((error) => {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw unavailable(`Decoding needs node-llama-cpp, which is not installed. Beside recapkit, run: ${INSTALL}`);
  });
  const version = await nodeLlamaCpp.getModuleVersion();
  if (version !== PINNED)
    throw unavailable(`Decoding needs exactly node-llama-cpp ${PINNED}, and this is ${version}. Run: ${INSTALL}`);

  const logged: string[] = [];
  const llama = await nodeLlamaCpp
    .getLlama({
      build: "never",
      progressLogs: false,
      logLevel: nodeLlamaCpp.LlamaLogLevel.error,
      logger: (_, message) => void (logged.length < MAX_LOGGED_ERRORS && logged.push(message.trim())),
    })
    .catch((error) => {
      const remedy = "Install it again without --omit=optional, or build it: npx node-llama-cpp source build";
      throw unavailable(`node-llama-cpp has no build that runs here (${messageOf(error)}). ${remedy}`);
    });
  // Any other release has other struct layouts.
  if (llama.llamaCppRelease.release !== "v0.9.0")
    throw unavailable(`node-llama-cpp was built with llama.cpp ${llama.llamaCppRelease.release}. Run: ${INSTALL}`);

  const takeLoggedErrors = async (): Promise<string> => {
    // llama.cpp's log reaches this thread shortly after the call that failed.
    await new Promise((resolve) => setTimeout(resolve, 50));
    const messages = logged.splice(0).join("; ");
    return messages && ` llama.cpp says: ${messages}.`;
  };
  const gpu = (await llama.getGpuDeviceNames()).length > 0 && llama.gpu;
  return { nodeLlamaCpp, llama, gpu, call: bindFunctions(findLoadedLibraries(llama.gpu)), takeLoggedErrors };
});

function unavailable(message: string): RecapkitError {
  return new RecapkitError("engine_unavailable", message);
}

/**
 * Finds the libraries that node-llama-cpp loaded, such as libllama.cuda.v0.9.0.so and libggml-cpu-haswell.so. A build
 * that it tried and rejected may be loaded too.
 */
function findLoadedLibraries(gpu: string | false): { llama: string; cpu: string } {
  // Without `excludeNetwork`, making a process report does a DNS lookup for every open socket.
  const report = process.report as NodeJS.ProcessReport & { excludeNetwork?: boolean };
  const { excludeNetwork = false } = report;
  report.excludeNetwork = true;
  const { sharedObjects } = report.getReport() as { sharedObjects: string[] };
  report.excludeNetwork = excludeNetwork;

  const named = (pattern: RegExp): string[] => sharedObjects.filter((path) => pattern.test(basename(path)));
  const builds = named(/^(?:lib)?llama\.(?:\w+\.)*(?:so|dylib|dll)\b/);
  const llama = builds.find((path) => basename(path).includes(`.${gpu}.`)) ?? builds.at(-1);
  const backends = named(/^(?:lib)?ggml-cpu\b/);
  const cpu = backends.find((path) => dirname(path) === dirname(llama ?? "")) ?? backends.at(-1);
  if (llama && cpu) return { llama, cpu };
  throw unavailable("The libraries of node-llama-cpp were not found. Please report this, with your platform.");
}
