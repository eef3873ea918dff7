import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Ort from "onnxruntime-web";
import { messageOf } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { findNativeRuntime, hasCudaProvider, hasNvidiaGpu } from "./native-runtime.js";

/** ONNX Runtime on one device. */
export interface Runtime {
  device: "cuda" | "cpu" | "wasm";
  Tensor: typeof Ort.Tensor;
  open(model: Uint8Array): Promise<Session>;
}

export interface Session {
  inputNames: readonly string[];
  /** Returns the model's first output. */
  run(feeds: Record<string, Ort.Tensor>): Promise<Ort.Tensor>;
  release(): Promise<void>;
}

const WASM_NOTICE = "Models run on WebAssembly, at about a tenth of the native speed, and with no GPU.";

/**
 * Loads a model on the fastest device that works. `load` should run the model once, since a GPU may fail only then.
 * The notice says why the model is slower than it could be.
 */
export async function loadOnBestDevice<Model>(
  threads: number,
  load: (runtime: Runtime) => Promise<Model>,
  hasGpu = hasNvidiaGpu(),
): Promise<{ model: Model; device: Runtime["device"]; notice?: string }> {
  const folder = findNativeRuntime();
  if (!folder) {
    const ort = await import("onnxruntime-web");
    ort.env.wasm.numThreads = threads;
    return { model: await load(runtimeOn("wasm", ort, threads)), device: "wasm", notice: WASM_NOTICE };
  }
  const native: typeof Ort = createRequire(import.meta.url)(folder);
  let notice = hasGpu ? missingProviderNotice(folder) : undefined;
  if (hasGpu && !notice) {
    const gpu = runtimeOn("cuda", native, threads);
    let session: Session | undefined;
    try {
      return {
        model: await load({ ...gpu, open: async (model) => (session = await gpu.open(model)) }),
        device: "cuda",
      };
    } catch (error) {
      await session?.release();
      notice = `Models run on the CPU, since the GPU failed. It needs free memory, and CUDA 12 and cuDNN 9 on LD_LIBRARY_PATH. The error: ${excerpt(messageOf(error), 600)}`;
    }
  }
  return { model: await load(runtimeOn("cpu", native, threads)), device: "cpu", notice };
}

function missingProviderNotice(folder: string): string | undefined {
  if (hasCudaProvider(folder)) return undefined;
  return `Models run on the CPU. To use the GPU: ONNXRUNTIME_NODE_INSTALL=cuda12 node "${join(folder, "script/install.js")}"`;
}

function runtimeOn(device: Runtime["device"], ort: typeof Ort, threads: number): Runtime {
  const options: Ort.InferenceSession.SessionOptions = {
    executionProviders: [device],
    intraOpNumThreads: threads,
    logSeverityLevel: 3,
    // Batches differ in shape, so a memory plan for each would only hold more memory.
    enableMemPattern: false,
    // A thread that spins between runs takes a core from the server.
    extra: { session: { intra_op: { allow_spinning: "0" } } },
  };
  const open = async (model: Uint8Array): Promise<Session> => {
    const session = await ort.InferenceSession.create(model, options);
    return {
      inputNames: session.inputNames,
      run: async (feeds) => (await session.run(feeds))[session.outputNames[0]],
      release: () => session.release(),
    };
  };
  return { device, Tensor: ort.Tensor, open };
}
