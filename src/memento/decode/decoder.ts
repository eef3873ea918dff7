import { RecapkitError } from "../../support/errors.js";
import { snakeCased } from "../../support/options/declare.js";
import { delimiterNames, toEvictionSettings } from "../microsoft/masking-config.js";
import { chooseEngine, vllmName } from "./choose-engine.js";
import type { Completion, CompletionRequest } from "./completion.js";
import type { DecoderInfo } from "./decoder-info.js";
import type { Capacity, Engine, OpenModel } from "./engine.js";
import type { Delimiters, EvictionSettings } from "./eviction/eviction.js";
import { DEFAULT_EVICTION, withEviction } from "./eviction/eviction-options.js";
import type { DecodeSettings, EngineName } from "./options.js";
import { DEFAULT_SAMPLING, type Sampling } from "./sampling.js";
import { ChatTemplate } from "./text/chat-template.js";
import { PromptEncoder } from "./text/prompt-encoder.js";
import { readChatTemplate } from "./text/template-file.js";
import type { Vocabulary } from "./text/vocabulary.js";

type DelimiterLookup = { delimiters?: Delimiters; missingError?: RecapkitError };
type Defaults = Pick<CompletionRequest, "eviction" | "sampling">;

/** Each is imported on demand, since llama.cpp's loads native code that the rest of the library does not need. */
const ENGINES: Record<EngineName, (settings: DecodeSettings, capacity: Capacity) => Promise<OpenModel>> = {
  "llama.cpp": async (...args) => (await import("./llama/llama-engine.js")).openLlama(...args),
  vllm: async (...args) => (await import("./vllm/open-vllm.js")).openVllm(...args),
};

/** A model on an engine, with what is the same on every engine: its default settings, its prompts and their checks. */
export class Decoder {
  private constructor(
    private readonly engineName: EngineName,
    readonly model: OpenModel,
    readonly engine: Engine,
    readonly prompts: PromptEncoder,
    readonly eviction: EvictionSettings,
    readonly sampling: Sampling,
    private readonly found: DelimiterLookup,
  ) {}

  /** `templateText` stands in for the file that `--chat-template` names, where that file is on another machine. */
  static async open(given: DecodeSettings & { templateText?: string }, capacity: Capacity): Promise<Decoder> {
    const choice = chooseEngine(given);
    const settings = { ...given, ...choice, ...(choice.engine === "vllm" && { model: vllmName(choice.model) }) };
    const { blockMaskingConfig: config, temperature, topP, topK } = settings;
    const ownTemplate = given.templateText ?? (given.chatTemplate && (await readChatTemplate(given.chatTemplate)));
    const model = await ENGINES[settings.engine](settings, capacity);
    try {
      const { vocabulary } = model;
      const found = await findDelimiters(settings.model, vocabulary, delimiterNames(config));
      const sampling = { ...DEFAULT_SAMPLING, temperature, topP, topK };
      // The Memento paper trained Phi-4 (architecture phi3) with delimiters evicted too, and its other models with them kept.
      const usual = { ...DEFAULT_EVICTION, maskDelimiters: model.architecture === "phi3" };
      const eviction = withEviction(usual, model.trainedEviction, toEvictionSettings(config), settings);
      requireSupported(model, found, { eviction, sampling });
      const source = ownTemplate ?? model.chatTemplate;
      const template = source ? new ChatTemplate(source, vocabulary) : undefined;

      const engine = await model.start(found.delimiters);
      const requireAssistantSection = config?.require_assistant_section ?? true;
      const prompts = new PromptEncoder(vocabulary, template, { positions: engine.positions, requireAssistantSection });
      return new Decoder(settings.engine, model, engine, prompts, eviction, sampling, found);
    } catch (error) {
      await model.close();
      throw error;
    }
  }

  get info(): DecoderInfo {
    const { model, engine } = this;
    return {
      engine: this.engineName,
      architecture: model.architecture,
      device: model.device,
      dtype: engine.dtype ?? null,
      max_model_len: engine.positions,
      cache_tokens: engine.cacheTokens,
      cache_bytes: engine.cacheBytes,
      eviction: snakeCased({ ...this.eviction }),
    };
  }

  /** Validates a request, throwing if it cannot run, and returns a function that starts it. */
  prepare(request: CompletionRequest): () => Promise<Completion> {
    requireSupported(this.model, this.found, request);
    const unknown = [...request.sampling.logitBias.keys()].find((token) => token >= this.model.vocabulary.size);
    if (unknown !== undefined) throw new RecapkitError("bad_request", `logit_bias: the model has no token ${unknown}.`);
    return this.engine.prepare(request);
  }

  async close(): Promise<void> {
    await this.engine.close(new RecapkitError("shutting_down", "The model is being closed."));
    await this.model.close();
  }
}

function requireSupported(model: OpenModel, { missingError }: DelimiterLookup, settings: Defaults): void {
  if (missingError && settings.eviction.keepLastNBlocks !== -1) throw missingError;
  model.requireSupported(settings);
}

/** Looks up the ids of the four delimiters. If any is missing, eviction must fail with `missingError`. */
async function findDelimiters(path: string, vocabulary: Vocabulary, names: string[]): Promise<DelimiterLookup> {
  const ids = await Promise.all(
    names.map(async (name) => {
      const tokens = /^\d+$/.test(name) ? [Number(name)] : await vocabulary.tokenize(name, true);
      return tokens.length === 1 && tokens[0] < vocabulary.size ? tokens[0] : -1;
    }),
  );
  const missing = names.filter((_, index) => ids[index] === -1);
  const [blockStart, blockEnd, summaryStart, summaryEnd] = ids;
  if (missing.length === 0) return { delimiters: { blockStart, blockEnd, summaryStart, summaryEnd } };
  const message = [
    `${path} is not a memento model: it has no single token for ${missing.join(", ")}.`,
    "To train one from its Hugging Face form:",
    "  recapkit memento build traces.jsonl --out out/mementos",
    "  recapkit memento train out/mementos --base MODEL --out out/trained",
    "To run this one with nothing evicted, add --keep-last-n-blocks -1.",
  ];
  return { missingError: new RecapkitError("not_a_memento_model", message.join("\n")) };
}
