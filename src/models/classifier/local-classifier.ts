import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { field, isRow } from "../../datasets/rows.js";
import { excerpt } from "../../support/text.js";
import { openModelFiles } from "../onnx/model-files.js";
import { startModel } from "../onnx/model-thread.js";
import type { ClassifierFiles } from "./classifier-thread.js";
import type { Classify, Inference, TextPair } from "./classify.js";
import { debertaConfig } from "./deberta-config.js";

/** NLI models are trained on pairs no longer than this, whatever their architecture allows. */
const MAX_TOKENS = 512;

export interface LocalClassifier {
  classify: Classify;
  device: "cpu" | "cuda";
  close(): Promise<void>;
}

/** Downloads an NLI model if needed, and loads it on a worker thread. */
export async function loadLocalClassifier(
  name: string,
  threads: number,
  options: HubOptions,
): Promise<LocalClassifier> {
  const files = await findClassifierFiles(name, options);
  const module = new URL("classifier-thread.js", import.meta.url);
  const { run, device, close } = await startModel<ClassifierFiles, TextPair, Inference>(
    module,
    { name, files, threads },
    options,
  );
  return { classify: run, device: device === "cuda" ? device : "cpu", close };
}

export async function findClassifierFiles(name: string, options: HubOptions): Promise<ClassifierFiles> {
  const { json, fetch, refusal } = await openModelFiles(name, "classifier", options);
  const config = await json("config.json");
  const labels = Object.entries(isRow(config.id2label) ? config.id2label : {});
  const [entailment, contradiction] = ["entailment", "contradiction"].map((wanted) => {
    const found = labels.find(([, label]) => String(label).toLowerCase() === wanted);
    if (found) return Number(found[0]);
    const listed = labels.length > 0 ? excerpt(labels.map(([, label]) => label).join(", "), 100) : "none";
    throw refusal(
      `has no "${wanted}" label in its config.json, which lists ${listed}.`,
      "Name an NLI model with the labels entailment, neutral and contradiction.",
    );
  });
  const deberta = debertaConfig.safeParse(config).data;
  const files = await fetch("DeBERTa-v2 or v3", deberta !== undefined);
  const limits = [config.max_position_embeddings, field(files.tokenizerConfig, "model_max_length")].map(Number);
  return {
    ...files,
    deberta: files.weights.format === "safetensors" ? deberta : undefined,
    labels: { entailment, contradiction },
    padId: Number(config.pad_token_id ?? 0),
    maxTokens: Math.min(MAX_TOKENS, ...limits.filter((limit) => limit > 0)),
  };
}
