// The two ends of a model's worker thread.
import { setTimeout } from "node:timers/promises";
import { Tinypool } from "tinypool";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { fetchNativeRuntime, findNativeRuntime } from "./native-runtime.js";
import { loadOnBestDevice, type Runtime } from "./runtime.js";

export type RunModel<Input, Output> = (inputs: Input[]) => Promise<Output[]>;

export interface Task<Files, Input> {
  files: Files;
  threads: number;
  inputs: Input[];
  /** Shared memory. The whole process aborts if a thread is ended inside the native runtime, so the two ends take turns. */
  flags: Int32Array;
}

export interface Reply<Output> {
  outputs: Output[];
  device: Runtime["device"];
  notice?: string;
}

const [STOPPING, IN_RUNTIME] = [0, 1];
const MAX_EXIT_WAIT_MS = 30_000;

/** The flags of every open model. */
const open = new Set<Int32Array>();
/** A second model has the same reason to be slow as the first. */
const shownNotices = new Set<string>();

function waitForRuntimes(): void {
  for (const flags of open) Atomics.store(flags, STOPPING, 1);
  for (const flags of open) Atomics.wait(flags, IN_RUNTIME, 1, MAX_EXIT_WAIT_MS);
}

/** Loads a model on a thread whose module exports `serveModel`'s result. An idle thread does not block exit. */
export async function startModel<Files, Input, Output>(
  module: URL,
  { name, files, threads }: { name: string; files: Files; threads: number },
  { signal, onNotice }: HubOptions,
): Promise<{ run: RunModel<Input, Output>; device: Runtime["device"]; close(): Promise<void> }> {
  // The native runtime would otherwise send telemetry.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const whyNotNative = findNativeRuntime() ? undefined : await fetchNativeRuntime({ signal, onNotice });
  const pool = new Tinypool({ filename: module.href, minThreads: 1, maxThreads: 1, execArgv: [] });
  const flags = new Int32Array(new SharedArrayBuffer(8));
  if (open.add(flags).size === 1) process.on("exit", waitForRuntimes);

  let pending = 0;
  const send = async (inputs: Input[]): Promise<Reply<Output>> => {
    throwIfStopping(flags);
    pending++;
    return pool.run({ files, threads, inputs, flags } satisfies Task<Files, Input>).finally(() => pending--);
  };
  const close = async (): Promise<void> => {
    Atomics.store(flags, STOPPING, 1);
    while (Atomics.load(flags, IN_RUNTIME) && pending > 0) await setTimeout(10);
    if (open.delete(flags) && open.size === 0) process.off("exit", waitForRuntimes);
    await pool.destroy();
  };
  try {
    const { device, notice } = await send([]);
    await returnFreedMemory();
    if (notice && onNotice && !shownNotices.has(notice)) {
      shownNotices.add(notice);
      onNotice(device === "wasm" && whyNotNative ? `${notice} ${whyNotNative}` : notice);
    }
    return { run: async (inputs) => (await send(inputs)).outputs, device, close };
  } catch (error) {
    await close();
    throw new RecapkitError("bad_model", `${name} cannot be loaded: ${messageOf(error)}`);
  }
}

/** Loading makes copies of the weights, and glibc keeps their memory, over 300 MB, unless asked for it. */
async function returnFreedMemory(): Promise<void> {
  if (process.platform !== "linux") return;
  try {
    const { loadLibrary } = await import("../../support/native-library.js");
    loadLibrary("libc.so.6").func("int malloc_trim(size_t)")(0);
  } catch {
    // Another C library has no such function.
  }
}

/** Makes a thread's entry point. `trial` is an input that shows whether the model works. */
export function serveModel<Files, Input, Output>(
  load: (files: Files, runtime: Runtime) => Promise<RunModel<Input, Output>>,
  trial: Input,
): (task: Task<Files, Input>) => Promise<Reply<Output>> {
  let loaded: Promise<{ model: RunModel<Input, Output> } & Omit<Reply<Output>, "outputs">> | undefined;
  return async ({ files, threads, inputs, flags }) => {
    loaded ??= loadOnBestDevice(threads, async (runtime) => {
      const model = await load(files, stoppable(runtime, flags));
      await model([trial]);
      return model;
    });
    const { model, ...status } = await loaded;
    return { outputs: await model(inputs), ...status };
  };
}

function stoppable(runtime: Runtime, flags: Int32Array): Runtime {
  const enter = async <Result>(call: () => Promise<Result>): Promise<Result> => {
    Atomics.store(flags, IN_RUNTIME, 1);
    try {
      throwIfStopping(flags);
      return await call();
    } finally {
      Atomics.store(flags, IN_RUNTIME, 0);
      Atomics.notify(flags, IN_RUNTIME);
    }
  };
  return {
    ...runtime,
    open: async (model) => {
      const session = await enter(() => runtime.open(model));
      return { ...session, run: (feeds) => enter(() => session.run(feeds)) };
    },
  };
}

function throwIfStopping(flags: Int32Array): void {
  if (Atomics.load(flags, STOPPING)) throw new Error("the model was closed");
}
