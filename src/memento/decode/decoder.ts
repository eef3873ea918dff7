import { RecapkitError } from "../../support/errors.js";
import { snakeCased } from "../../support/options/declare.js";
import { plural } from "../../support/text.js";
import { delimiterNames, evictionOf } from "../microsoft/masking-config.js";
import { type Completion, type CompletionRequest, completionTask } from "./completion.js";
import type { DecoderFacts } from "./decoder-info.js";
import { Engine } from "./engine/engine.js";
import type { EvictionSettings } from "./eviction/eviction.js";
import { DEFAULT_EVICTION, withEviction } from "./eviction/eviction-options.js";
import { findDelimiters } from "./find-delimiters.js";
import type { LoadedModel } from "./load-model.js";
import type { DecodeSettings } from "./options.js";
import { ChatTemplate } from "./text/chat-template.js";
import { PromptReader } from "./text/prompt-encoder.js";
import { readChatTemplate } from "./text/template-file.js";

type Found = Awaited<ReturnType<typeof findDelimiters>>;

/** A loaded model that completes prompts, many at a time. */
export class Decoder {
  readonly engine: Engine;
  readonly prompts: PromptReader;
  readonly eviction: EvictionSettings;
  readonly positions: number;

  static async open(settings: DecodeSettings, capacity: { slots: number; swapBytes: number }): Promise<Decoder> {
    const ownTemplate = settings.chatTemplate && (await readChatTemplate(settings.chatTemplate));
    // It loads native code, which no other part of the library should need.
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
    private readonly found: Found,
    template: string | undefined,
    swapBytes: number,
  ) {
    const config = settings.blockMaskingConfig;
    // The paper's Phi-4 was trained with its delimiters hidden, and its other models with them in view.
    const asTrained = { ...DEFAULT_EVICTION, maskDelimiters: model.architecture === "phi3", ...model.asTrained };
    this.eviction = withEviction(withEviction(asTrained, evictionOf(config)), settings);
    this.requirePossible(this.eviction);
    const positions = settings.maxModelLen ?? model.positions;
    if (positions > model.positions)
      settings.onNotice?.(
        `Warning: the model was trained for ${plural(model.positions, "token")}, and may fail past them.`,
      );
    this.positions = positions;
    this.engine = new Engine(model.cache, found.delimiters, { positions, swapBytes });
    this.prompts = new PromptReader(
      model.vocabulary,
      template ? new ChatTemplate(template, model.vocabulary) : undefined,
      {
        positions,
        requireAssistantSection: config?.require_assistant_section ?? true,
      },
    );
  }

  get about(): DecoderFacts {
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

  /** Throws at once if the request cannot run. The function that it gives starts it. */
  prepare(request: CompletionRequest): () => Promise<Completion> {
    this.requirePossible(request.eviction);
    const { task, finish } = completionTask(request, this.model.vocabulary, this.found.delimiters);
    const sequence = this.engine.prepare(task);
    return async () => finish(await this.engine.run(sequence));
  }

  async close(): Promise<void> {
    await this.engine.close(new RecapkitError("shutting_down", "The model is being closed."));
    await this.model.close();
  }

  private requirePossible({ keepLastNBlocks, restartMode }: EvictionSettings): void {
    if (keepLastNBlocks === -1) return;
    if (this.found.refusal) throw this.found.refusal;
    if (restartMode && !this.model.canRestart)
      throw new RecapkitError(
        "unsupported_architecture",
        `Restart mode cannot work with a ${this.model.architecture} model, whose cache cannot go back. Leave it off.`,
      );
  }
}
