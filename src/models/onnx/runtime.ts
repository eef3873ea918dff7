import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type * as Ort from "onnxruntime-web";
import { codeOf, messageOf } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";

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

const WASM_NOTICE =
  "Models run on WebAssembly. For up to ten times the speed, or to use a GPU: npm install onnxruntime-node beside recapkit. With no NVIDIA GPU, ONNXRUNTIME_NODE_INSTALL=skip saves a large download.";

/** onnxruntime-node has CUDA only for Linux on x64. The second file is the driver under WSL. */
export function hasNvidiaGpu(): boolean {
  const isHidden = ["", "-1"].includes(process.env.CUDA_VISIBLE_DEVICES ?? "all");
  return !isHidden && process.arch === "x64" && ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"].some(existsSync);
}

/**
 * Loads a model on the fastest device that works. `load` should run the model once, since a GPU may fail only then.
 * The notice says why the model is slower than it could be.
 */
export async function loadOnBestDevice<Model>(
  threads: number,
  load: (runtime: Runtime) => Promise<Model>,
  hasGpu = hasNvidiaGpu(),
): Promise<{ model: Model; device: Runtime["device"]; notice?: string }> {
  const native = await importNative();
  if (!native) {
    const ort = await import("onnxruntime-web");
    ort.env.wasm.numThreads = threads;
    return { model: await load(runtimeOn("wasm", ort, threads)), device: "wasm", notice: WASM_NOTICE };
  }
  let notice = hasGpu ? missingProviderNotice() : undefined;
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

async function importNative(): Promise<typeof Ort | undefined> {
  try {
    return (await import("onnxruntime-node")) as unknown as typeof Ort;
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    return undefined;
  }
}

function missingProviderNotice(): string | undefined {
  const folder = dirname(createRequire(import.meta.url).resolve("onnxruntime-node/package.json"));
  if (existsSync(join(folder, "bin/napi-v6/linux/x64/libonnxruntime_providers_cuda.so"))) return undefined;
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
