import type * as Ort from "onnxruntime-web";
import { codeOf } from "../../support/errors.js";

export type Backend = "native" | "wasm";

export interface Runtime {
  ort: typeof Ort;
  backend: Backend;
  session: Ort.InferenceSession;
}

/** Loads a model, on the native runtime if that is installed. */
export async function openSession(model: () => Uint8Array, threads: number): Promise<Runtime> {
  const { ort, backend } = await loadRuntime(threads);
  const session = await ort.InferenceSession.create(model(), {
    intraOpNumThreads: threads,
    logSeverityLevel: 3,
    // A thread that spins between runs takes a core from the server.
    extra: { session: { intra_op: { allow_spinning: "0" } } },
  });
  return { ort, backend, session };
}

async function loadRuntime(threads: number): Promise<Omit<Runtime, "session">> {
  try {
    return { ort: (await import("onnxruntime-node")) as unknown as typeof Ort, backend: "native" };
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    const ort = await import("onnxruntime-web");
    ort.env.wasm.numThreads = threads;
    return { ort, backend: "wasm" };
  }
}
