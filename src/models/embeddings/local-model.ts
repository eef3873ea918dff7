import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { openModelFiles } from "../onnx/model-files.js";
import { startModel } from "../onnx/model-thread.js";
import type { EncoderFiles } from "./encoder-thread.js";
import type { Embed } from "./vector-cache.js";

export interface LocalModel {
  embed: Embed;
  close(): Promise<void>;
}

/** Downloads a sentence encoder if needed, and loads it on a worker thread. */
export async function loadLocalModel(name: string, threads: number, options: HubOptions): Promise<LocalModel> {
  const files = await findEncoderFiles(name, options);
  const module = new URL("encoder-thread.js", import.meta.url);
  const { run, close } = await startModel<EncoderFiles, string, Float32Array>(
    module,
    { name, files, threads },
    options,
  );
  // E5 models were trained with this before every text.
  const prefix = /(?:^|[/-])e5-/.test(name) ? "query: " : "";
  return { close, embed: (texts) => run(texts.map((text) => prefix + text)) };
}

export async function findEncoderFiles(name: string, options: HubOptions): Promise<EncoderFiles> {
  const { json, fetch, refusal } = await openModelFiles(name, "embedder", options);
  const config = await json("config.json");
  const pooling = await json("1_Pooling/config.json");
  if (pooling.pooling_mode_lasttoken || pooling.pooling_mode_max_tokens)
    throw refusal("pools by neither mean nor first token.");
  return {
    ...(await fetch("BERT", config.model_type === "bert" && config.hidden_act === "gelu")),
    config,
    pooling: pooling.pooling_mode_cls_token ? "first" : "mean",
    maxTokens: Number((await json("sentence_bert_config.json")).max_seq_length ?? 256),
  };
}
