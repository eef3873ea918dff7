import { z } from "zod";
import type { ClassifierServer } from "./classifier-server.js";
import { isLabel, type ServedModel, unfitModel } from "./served-model.js";

const info = z.object({
  model_id: z.string(),
  served_model_name: z.string().nullish(),
  model_type: z.object({ classifier: z.object({ id2label: z.record(z.string(), z.string()) }).optional() }),
  max_input_length: z.int().positive(),
  max_client_batch_size: z.int().positive(),
});

/** Each pair's labels come sorted by score. */
const predictions = z.array(z.array(z.object({ label: z.string(), score: z.number() })));

/** Opens the model of a Text Embeddings Inference server, or returns undefined if the server is of another kind. */
export async function openTei(server: ClassifierServer, wanted: string | undefined): Promise<ServedModel | undefined> {
  const about = await server.find("/info", info);
  if (!about) return undefined;
  const names = [about.served_model_name ?? about.model_id, about.model_id];
  const unfit = (reason: string): Error => unfitModel(server.origin, server.quote(names[0]), reason);
  // The server ignores the name in a request. A model that it loaded from a folder may be any model.
  const isFolder = /^[./]/.test(about.model_id);
  if (wanted !== undefined && !names.includes(wanted) && !isFolder)
    throw unfit(`is not ${wanted}. Leave out --classifier to use it.`);
  const labels = Object.values(about.model_type.classifier?.id2label ?? {});
  if (
    !labels.some((label) => isLabel(label, "entailment")) ||
    !labels.some((label) => isLabel(label, "contradiction"))
  ) {
    const found = labels.length > 0 ? `has the labels ${server.quote(labels.join(", "))}` : "is not a classifier";
    throw unfit(`${found}. Serve an NLI model whose labels include entailment and contradiction.`);
  }
  return {
    name: isFolder ? (wanted ?? names[0]) : about.model_id,
    maxPairs: about.max_client_batch_size,
    maxTokens: about.max_input_length,
    async classify(pairs) {
      const inputs = pairs.map(({ premise, hypothesis }) => [premise, hypothesis]);
      return (await server.post("/predict", { inputs, truncate: true }, predictions)).map((scores) => ({
        entailment: scores.find(({ label }) => isLabel(label, "entailment"))?.score ?? Number.NaN,
        contradiction: scores.find(({ label }) => isLabel(label, "contradiction"))?.score ?? Number.NaN,
      }));
    },
  };
}
