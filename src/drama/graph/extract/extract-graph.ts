import { field } from "../../../datasets/rows.js";
import type { AskModel, ModelQuery } from "../../../jobs/calls/model-query.js";
import { loadPrompt } from "../../../models/prompts.js";
import { estimateTokens } from "../../../models/tokenizer.js";
import { RecapkitError, RowError } from "../../../support/errors.js";
import { shortHashOf } from "../../../support/hash.js";
import { VERSION } from "../../../support/package.js";
import { escapeSpecialTokens, excerpt } from "../../../support/text.js";
import { GRAPH_LIMITS, type SceneGraph } from "../schema.js";
import { outlineToGraph } from "./outline.js";
import { parseGraphReply } from "./parse-reply.js";

/** About five times the longest caption that the SAGA paper's models could write, which was 2,048 tokens. */
export const MAX_CAPTION_CHARS = 40_000;

/** Raised whenever the built-in extractor's graphs change in style, so that a resumed run does not mix two styles. */
const BUILTIN_VERSION = 2;

const PLACEHOLDER = "{{caption}}";

/** How captions become graphs. With no model, the built-in extractor runs. It is plain data, so workers can receive it. */
export interface Extractor {
  model: string | undefined;
  prompt: string;
}

/** Which extractor made a graph. Under the `saga` profile, graphs from two extractors score lower against each other. */
export interface Provenance {
  model: string;
  /** The start of the prompt's SHA-256; null for the built-in extractor. */
  prompt: string | null;
  /** The built-in extractor's version. The graphs of its first version lack this. */
  builtin_version?: number;
  recapkit: string;
}

export function createExtractor({ model, graphPrompt }: { model?: string; graphPrompt?: string }): Extractor {
  if (!model && graphPrompt !== undefined) throw new RecapkitError("bad_option", "--graph-prompt needs --model.");
  const text = model ? loadPrompt("drama/graph", "--graph-prompt", graphPrompt) : "";
  return { model, prompt: text.includes(PLACEHOLDER) ? text : `${text}\n\nCaption:\n${PLACEHOLDER}` };
}

export function provenanceOf({ model, prompt }: Extractor): Provenance {
  if (model) return { model, prompt: shortHashOf(prompt), recapkit: VERSION };
  return { model: "built-in", prompt: null, builtin_version: BUILTIN_VERSION, recapkit: VERSION };
}

/** Whether another version of the built-in extractor made a graph. */
export function isOutdated(madeBy: unknown): boolean {
  return field(madeBy, "model") === "built-in" && field(madeBy, "builtin_version") !== BUILTIN_VERSION;
}

/**
 * For the `saga` profile, which extracts a graph from each caption. Returns a warning if any graph came from a model while
 * captions use the built-in extractor, or the reverse, or from another version of the built-in extractor.
 */
export function extractorMismatchWarning(graphs: Iterable<unknown>, { model }: Extractor): string | undefined {
  const makers = Array.from(graphs, (graph) =>
    !model && isOutdated(field(graph, "made_by"))
      ? "another version of the built-in extractor"
      : (field(graph, "made_by.model") ?? "another tool"),
  );
  const other = makers.find((maker) => (maker === "built-in") === Boolean(model));
  if (other === undefined) return undefined;
  return `Graphs made by ${excerpt(String(other))} are compared with captions read by ${model ?? "the built-in extractor"}. Scores are fairer with one extractor for both.`;
}

/** Rejects `--base-url` without `--model`, which would otherwise be silently ignored. */
export function requireModelForUrl({ model, baseUrl }: { model?: string; baseUrl?: string }): void {
  if (baseUrl && !model)
    throw new RecapkitError("bad_option", "--base-url needs --model, the model's name on that server.");
}

export function graphQuery(caption: string, model: string, prompt: string): ModelQuery<Required<SceneGraph>> {
  const content = prompt.replaceAll(PLACEHOLDER, () => escapeSpecialTokens(caption));
  return {
    stage: "graph",
    model,
    messages: [{ role: "user", content }],
    promptTokens: estimateTokens(content),
    // A JSON reply takes about three times as many tokens as the line format.
    replyTokens: (100 + estimateTokens(caption)) * (/json/i.test(prompt) ? 3 : 1),
    isDivisible: false,
    parse: parseGraphReply,
  };
}

/** Turns a caption into a scene graph, which is empty if it has no events. Throws a `RowError` if that fails. */
export async function extractGraph(
  caption: string,
  { model, prompt }: Extractor,
  ask?: AskModel,
  signal?: AbortSignal,
): Promise<Required<SceneGraph>> {
  const tooLong = (reason: string): RowError => new RowError("too_long", `The caption ${reason}.`);
  if (caption.length > MAX_CAPTION_CHARS)
    throw tooLong(`has ${caption.length} characters, and the limit is ${MAX_CAPTION_CHARS}`);
  if (!/\p{L}/u.test(caption)) return { nodes: [], edges: [] };
  if (model && ask) return ask({ ...graphQuery(caption, model, prompt), signal });
  const graph = outlineToGraph((await import("./outline-caption.js")).outlineCaption(caption));
  if (graph.nodes.length > GRAPH_LIMITS.nodes || graph.edges.length > GRAPH_LIMITS.edges)
    throw tooLong(`makes a graph of over ${GRAPH_LIMITS.nodes} nodes or ${GRAPH_LIMITS.edges} edges`);
  return graph;
}

/** The text inside `<caption>`, or all of it if there is no such tag. The M-Drama dataset's captions have other tags. */
export function unwrapCaption(text: string): string {
  const start = text.search(/<caption>/i);
  return (start < 0 ? text : text.slice(start + "<caption>".length).split(/<\/caption>/i)[0]).trim();
}
