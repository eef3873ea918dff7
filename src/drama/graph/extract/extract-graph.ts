import { field } from "../../../datasets/rows.js";
import type { Ask, Question } from "../../../jobs/calls/question.js";
import { loadPrompt } from "../../../models/prompts.js";
import { roughTokens } from "../../../models/tokenizer.js";
import { RecapkitError, RowError } from "../../../support/errors.js";
import { shortHashOf } from "../../../support/hash.js";
import { VERSION } from "../../../support/package.js";
import { defused, excerpt } from "../../../support/text.js";
import { GRAPH_LIMITS, type SceneGraph } from "../schema.js";
import { graphOfOutline } from "./outline.js";
import { parseGraphReply } from "./parse-reply.js";

/** Five times what a rollout of the published 2,048 tokens can hold. */
export const MAX_CAPTION_CHARS = 40_000;

const PLACEHOLDER = "{{caption}}";

/** Plain data. With no model, the built-in extractor runs. */
export interface Extractor {
  model: string | undefined;
  prompt: string;
}

/** What made a graph. Graphs from different extractors differ in style, so they score lower against each other. */
export interface Provenance {
  model: string;
  /** The start of the prompt's SHA-256; null for the built-in extractor. */
  prompt: string | null;
  recapkit: string;
}

export function extractorOf({ model, graphPrompt }: { model?: string; graphPrompt?: string }): Extractor {
  if (!model && graphPrompt !== undefined) throw new RecapkitError("bad_option", "--graph-prompt needs --model.");
  const text = model ? loadPrompt("drama/graph", "--graph-prompt", graphPrompt) : "";
  return { model, prompt: text.includes(PLACEHOLDER) ? text : `${text}\n\nCaption:\n${PLACEHOLDER}` };
}

export function provenanceOf({ model, prompt }: Extractor): Provenance {
  return { model: model ?? "built-in", prompt: model ? shortHashOf(prompt) : null, recapkit: VERSION };
}

/** A warning if some graph was made by a model and captions will be read without one, or the other way round. */
export function mixedExtractors(graphs: Iterable<unknown>, { model }: Extractor): string | undefined {
  const makers = Array.from(graphs, (graph) => field(graph, "made_by.model") ?? "another tool");
  const other = makers.find((maker) => (maker === "built-in") === Boolean(model));
  const reader = model ?? "the built-in extractor";
  return other === undefined
    ? undefined
    : `Graphs made by ${excerpt(String(other))} are compared with captions read by ${reader}. Scores are fairer with one extractor for both.`;
}

/** An address with no model's name would be ignored in silence. */
export function requireModelForUrl({ model, baseUrl }: { model?: string; baseUrl?: string }): void {
  if (baseUrl && !model)
    throw new RecapkitError("bad_option", "--base-url needs --model, the model's name on that server.");
}

export function graphQuestion(caption: string, model: string, prompt: string): Question<Required<SceneGraph>> {
  const content = prompt.replaceAll(PLACEHOLDER, () => defused(caption));
  return {
    stage: "graph",
    model,
    messages: [{ role: "user", content }],
    promptTokens: roughTokens(content),
    // A prompt that asks for JSON gets three times as much.
    replyTokens: (100 + roughTokens(caption)) * (/json/i.test(prompt) ? 3 : 1),
    isDivisible: false,
    parse: parseGraphReply,
  };
}

/** A caption that tells of nothing has an empty graph. One that cannot be read throws a `RowError`. */
export async function extractGraph(
  caption: string,
  { model, prompt }: Extractor,
  ask?: Ask,
  signal?: AbortSignal,
): Promise<Required<SceneGraph>> {
  if (caption.length > MAX_CAPTION_CHARS)
    throw new RowError(
      "too_long",
      `The caption has ${caption.length} characters, and the limit is ${MAX_CAPTION_CHARS}.`,
    );
  if (!/\p{L}/u.test(caption)) return { nodes: [], edges: [] };
  if (model && ask) return ask({ ...graphQuestion(caption, model, prompt), signal });
  const graph = graphOfOutline((await import("./builtin/outline-caption.js")).outlineCaption(caption));
  if (graph.nodes.length > GRAPH_LIMITS.nodes || graph.edges.length > GRAPH_LIMITS.edges)
    throw new RowError(
      "too_long",
      `The caption makes a graph of over ${GRAPH_LIMITS.nodes} nodes or ${GRAPH_LIMITS.edges} edges.`,
    );
  return graph;
}

/** M-Drama's test captions and whole rollouts hold other blocks too. */
export function captionOf(text: string): string {
  const start = text.search(/<caption>/i);
  return (start < 0 ? text : text.slice(start + "<caption>".length).split(/<\/caption>/i)[0]).trim();
}
