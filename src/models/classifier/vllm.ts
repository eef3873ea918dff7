import { z } from "zod";
import { type ClassifierServer, ServerFailure } from "./classifier-server.js";
import type { TextPair } from "./classify.js";
import { isLabel, type ServedModel, unfitModel } from "./served-model.js";
import { findPairFormat, type PairFormat, type Tokenize } from "./vllm-pairs.js";

const modelList = z.object({ data: z.array(z.object({ id: z.string(), root: z.string().nullish() })).min(1) });
const tokenized = z.object({
  tokens: z.array(z.int()),
  token_strs: z.array(z.string()),
  max_model_len: z.int().positive(),
});
const classified = z.object({
  data: z.array(z.object({ index: z.int(), label: z.string().nullable(), probs: z.array(z.number()) })),
});

type Listed = z.infer<typeof modelList>["data"][number];
type Answer = z.infer<typeof classified>["data"][number];

/** vLLM names only the likeliest label, so the labels' positions are read from its answers to these plain cases. */
const PROBES: TextPair[] = [
  { premise: "A man is playing a guitar on a stage.", hypothesis: "A man is playing a guitar." },
  { premise: "Two dogs are running in the snow.", hypothesis: "Animals are outside." },
  { premise: "A woman is sleeping in her bed.", hypothesis: "The woman is running a race." },
  { premise: "The door is open.", hypothesis: "The door is not open." },
];

/** Opens a model on a vLLM server, or returns undefined if the server is of another kind. */
export async function openVllm(server: ClassifierServer, wanted: string | undefined): Promise<ServedModel | undefined> {
  const models = (await server.find("/v1/models", modelList))?.data;
  if (!models) return undefined;
  const { id: model, root } = chooseModel(server, models, wanted);
  const unfit = (reason: string): Error => unfitModel(server.origin, server.quote(model), reason);
  const tokenize: Tokenize = (prompt, framed) =>
    server.post("/tokenize", { model, prompt, add_special_tokens: framed, return_token_strs: true }, tokenized);
  const ask = async (input: string[] | number[][]): Promise<Answer[]> => {
    const { data } = await server.post("/classify", { model, input }, classified);
    const inOrder = data.toSorted((a, b) => a.index - b.index);
    if (inOrder.length !== input.length || inOrder.some(({ index }, at) => index !== at))
      throw new ServerFailure(`${server.origin} did not answer each of ${input.length} pairs once.`);
    return inOrder;
  };
  try {
    const format = await findPairFormat(tokenize);
    if (typeof format === "string") throw unfit(format);
    const probed = await askPairs(PROBES, format, ask);
    const [entailment, contradiction] = (["entailment", "contradiction"] as const).map((name) => {
      const answer = probed.find(({ label }) => isLabel(label, name));
      if (answer) return likeliest(answer);
      const labels = server.quote([...new Set(probed.map(({ label }) => label))].join(", "));
      throw unfit(
        `never answers "${name}", only ${labels}. Serve an NLI model, or name its labels in its config.json.`,
      );
    });
    return {
      name: root ?? model,
      maxPairs: Number.POSITIVE_INFINITY,
      maxTokens: format.maxTokens,
      classify: async (pairs) =>
        (await askPairs(pairs, format, ask)).map((answer) => {
          const { label, probs } = answer;
          const at = likeliest(answer);
          if (
            isLabel(label, "entailment") !== (at === entailment) ||
            isLabel(label, "contradiction") !== (at === contradiction)
          )
            throw unfit("has changed the order of its labels, so it is now another model. Run the command again.");
          return { entailment: probs[entailment], contradiction: probs[contradiction] };
        }),
    };
  } catch (error) {
    if (!(error instanceof ServerFailure && [404, 405, 501].includes(error.status ?? 0))) throw error;
    throw unfit("is not a classifier on vLLM. Start one with: vllm serve MODEL --runner pooling");
  }
}

function chooseModel(server: ClassifierServer, models: Listed[], wanted?: string): Listed {
  // With --served-model-name, vLLM lists one model under each of its names.
  const isOneModel = new Set(models.map(({ id, root }) => root ?? id)).size === 1;
  const named = models.find(({ id }) => id === wanted) ?? models.find(({ root }) => root && root === wanted);
  const chosen = wanted === undefined && isOneModel ? models[0] : named;
  if (chosen) return chosen;
  const names = server.quote(models.map(({ id }) => id).join(", "));
  const remedy = isOneModel ? "Leave out --classifier to use it." : "Name one with --classifier.";
  throw new ServerFailure(`${server.origin} serves ${names}${wanted ? `, and not ${wanted}` : ""}. ${remedy}`);
}

/** vLLM's own truncation would cut off the hypothesis, so a batch that it finds too long is sent again as tokens. */
async function askPairs(
  pairs: TextPair[],
  format: PairFormat,
  ask: (input: string[] | number[][]) => Promise<Answer[]>,
): Promise<Answer[]> {
  try {
    return await ask(pairs.map(format.toText));
  } catch (error) {
    const long = pairs.filter(format.mayOverflow);
    if (!(error instanceof ServerFailure && error.status === 400) || long.length === 0) throw error;
    const short = pairs.filter((pair) => !format.mayOverflow(pair));
    const longAnswers = await ask(await Promise.all(long.map(format.toTokens)));
    const shortAnswers = short.length > 0 ? await ask(short.map(format.toText)) : [];
    return pairs.map((pair) => (format.mayOverflow(pair) ? longAnswers : shortAnswers).shift() as Answer);
  }
}

function likeliest({ probs }: Answer): number {
  return probs.indexOf(Math.max(...probs));
}
