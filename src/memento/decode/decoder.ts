import { RecapkitError } from "../../support/errors.js";
import { snakeCased } from "../../support/options/declare.js";
import { plural } from "../../support/text.js";
import { delimiterNames, toEvictionSettings } from "../microsoft/masking-config.js";
import { type Completion, type CompletionRequest, completionTask } from "./completion.js";
import type { DecoderInfo } from "./decoder-info.js";
import { Engine } from "./engine/engine.js";
import type { EvictionSettings } from "./eviction/eviction.js";
import { DEFAULT_EVICTION, withEviction } from "./eviction/eviction-options.js";
import { findDelimiters } from "./find-delimiters.js";
import type { LoadedModel } from "./load-model.js";
import type { DecodeSettings } from "./options.js";
import { ChatTemplate } from "./text/chat-template.js";
import { PromptEncoder } from "./text/prompt-encoder.js";
import { readChatTemplate } from "./text/template-file.js";

type DelimiterLookup = Awaited<ReturnType<typeof findDelimiters>>;

/** A loaded model that completes prompts, many at a time. */
export class Decoder {
  readonly engine: Engine;
  readonly prompts: PromptEncoder;
  readonly eviction: EvictionSettings;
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
    const config = settings.blockMaskingConfig;
    // The paper trained Phi-4 with its block delimiters masked, and its other models with them visible.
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
