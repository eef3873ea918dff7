import { Tinypool } from "tinypool";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import type { EncoderReply, EncoderTask } from "./encoder-thread.js";
import { findModelFiles } from "./model-files.js";
import type { Embed } from "./vector-cache.js";

const NATIVE_RUNTIME_ADVICE = "npm install onnxruntime-node beside recapkit, with ONNXRUNTIME_NODE_INSTALL=skip set";

export interface LocalModel {
  embed: Embed;
  close(): Promise<void>;
}

/** Downloads a sentence encoder if needed, and loads it on a worker thread. An idle thread does not block exit. */
export async function loadLocalModel(name: string, threads: number, options: HubOptions): Promise<LocalModel> {
  const files = await findModelFiles(name, options);
  // The native runtime would otherwise send telemetry.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const pool = new Tinypool({
    filename: new URL("encoder-thread.js", import.meta.url).href,
    minThreads: 1,
    maxThreads: 1,
    execArgv: [],
  });
  const encode = (texts: string[]): Promise<EncoderReply> => pool.run({ files, threads, texts } satisfies EncoderTask);
  // E5 models were trained with this before every text.
  const prefix = /(?:^|[/-])e5-/.test(name) ? "query: " : "";
  try {
    const { runtime } = await encode(["ready"]);
    if (runtime === "wasm")
      options.onNotice?.(`Embedding on WebAssembly. For several times the speed: ${NATIVE_RUNTIME_ADVICE}`);
    return {
      close: () => pool.destroy(),
      embed: async (texts) => (await encode(texts.map((text) => prefix + text))).vectors,
    };
  } catch (error) {
    await pool.destroy();
    throw new RecapkitError("bad_model", `${name} cannot be loaded: ${messageOf(error)}`);
  }
}
