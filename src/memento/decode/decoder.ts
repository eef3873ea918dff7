import { RecapkitError } from "../../support/errors.js";
import { snakeCased } from "../../support/options/declare.js";
import { plural } from "../../support/text.js";
import { delimiterNames, toEvictionSettings } from "../microsoft/masking-config.js";
import { type Completion, type CompletionRequest, completionTask } from "./completion.js";
import type { DecoderInfo } from "./decoder-info.js";
import { Engine } from "./engine/engine.js";
import type { Delimiters, EvictionSettings } from "./eviction/eviction.js";
import { DEFAULT_EVICTION, withEviction } from "./eviction/eviction-options.js";
import type { LoadedModel } from "./load-model.js";
import type { DecodeSettings } from "./options.js";
import { DEFAULT_SAMPLING, type Sampling } from "./sampler.js";
import { ChatTemplate } from "./text/chat-template.js";
import { PromptEncoder } from "./text/prompt-encoder.js";
import { readChatTemplate } from "./text/template-file.js";
import type { Vocabulary } from "./text/vocabulary.js";

type DelimiterLookup = { delimiters: Delimiters; missingError?: RecapkitError };

/** For a model without the tokens that mark reasoning blocks. No token has a negative id, so nothing is ever evicted. */
const NO_DELIMITERS: Delimiters = { blockStart: -1, blockEnd: -2, summaryStart: -3, summaryEnd: -4 };

/** A loaded model that completes many prompts at a time, evicting each reasoning block from the KV cache once summarised. */
export class Decoder {
  readonly engine: Engine;
  readonly prompts: PromptEncoder;
  readonly eviction: EvictionSettings;
  readonly sampling: Sampling;
  /** The most tokens of prompt and response together. */
  readonly positions: number;

  static async open(settings: DecodeSettings, capacity: { slots: number; swapBytes: number }): Promise<Decoder> {
    const ownTemplate = settings.chatTemplate && (await readChatTemplate(settings.chatTemplate));
    // Imported on demand, because it loads native code that the rest of the library does not need.
    const { loadModel } = await import("./load-model.js");
    const model = await loadModel(settings, capacity.slots);
    try {
      const found = await findDelimiters(settings.model, model.vocabulary, delimiterNames(settings.blockMaskingConfig));
      return new Decoder(settings, model, found, ownTemplate ?? model.chatTemplate, capacity.swapBytes);
    } catch (error) {
      await model.close();
      throw error;
    }
  }

  private constructor(
    settings: DecodeSettings,
    readonly model: LoadedModel,
    private readonly found: DelimiterLookup,
    template: string | undefined,
    swapBytes: number,
  ) {
    const { blockMaskingConfig: config, temperature, topP, topK } = settings;
    this.sampling = { ...DEFAULT_SAMPLING, temperature, topP, topK };
    // The Memento paper trained Phi-4 (architecture phi3) with delimiters evicted too, and its other models with them kept.
    const asTrained = { ...DEFAULT_EVICTION, maskDelimiters: model.architecture === "phi3", ...model.trainedEviction };
    this.eviction = withEviction(asTrained, toEvictionSettings(config), settings);
    this.requireSupported(this.eviction);
    const positions = settings.maxModelLen ?? model.positions;
    if (positions > model.positions)
      settings.onNotice?.(
        `Warning: the model was trained for ${plural(model.positions, "token")}, and may fail past them.`,
      );
    this.positions = positions;
    this.engine = new Engine(model.cache, found.delimiters, { positions, swapBytes });
    const chatTemplate = template ? new ChatTemplate(template, model.vocabulary) : undefined;
    const requireAssistantSection = config?.require_assistant_section ?? true;
    this.prompts = new PromptEncoder(model.vocabulary, chatTemplate, { positions, requireAssistantSection });
  }

  get info(): DecoderInfo {
    const { architecture, device, cache, cacheBytes } = this.model;
    return {
      architecture,
      device,
      max_model_len: this.positions,
      cache_tokens: cache.cells,
      cache_bytes: cacheBytes,
      eviction: snakeCased({ ...this.eviction }),
    };
  }

  /** Validates a request, throwing if it cannot run, and returns a function that starts it. */
  prepare(request: CompletionRequest): () => Promise<Completion> {
    this.requireSupported(request.eviction);
    const { task, finish } = completionTask(request, this.model.vocabulary, this.found.delimiters);
    const sequence = this.engine.prepare(task);
    return async () => finish(await this.engine.run(sequence));
  }

  async close(): Promise<void> {
    await this.engine.close(new RecapkitError("shutting_down", "The model is being closed."));
    await this.model.close();
  }

  private requireSupported({ keepLastNBlocks, restartMode }: EvictionSettings): void {
    if (keepLastNBlocks === -1) return;
    if (this.found.missingError) throw this.found.missingError;
    if (restartMode && !this.model.canRestart)
      throw new RecapkitError(
        "unsupported_architecture",
        `Restart mode cannot work with a ${this.model.architecture} model, whose cache cannot go back. Leave it off.`,
      );
  }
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
    "  recapkit memento train out/mementos --base MODEL --out out/trained    # writes out/trained/model.gguf",
    "To run this one with nothing evicted, add --keep-last-n-blocks -1.",
  ];
  return { delimiters: NO_DELIMITERS, missingError: new RecapkitError("not_a_memento_model", message.join("\n")) };
}
