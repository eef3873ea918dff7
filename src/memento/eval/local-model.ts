import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { CallError, type Chat } from "../../models/chat.js";
import { resolveGgufPath } from "../../models/trained-files.js";
import { weightsDigest } from "../../models/weights-digest.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { memoizedAsync } from "../../support/memo.js";
import { parseOptions } from "../../support/options/declare.js";
import type { Step } from "../decode/completion.js";
import { Decoder } from "../decode/decoder.js";
import { requireGguf } from "../decode/llama/gguf-metadata.js";
import { decodeOptions } from "../decode/options.js";
import { THINK_START } from "../format.js";
import type { MementoEvalSettings } from "./options.js";

/** Memory for the caches of sequences that are swapped out while others decode. */
const SWAP_BYTES = 4e9;
/** Settings that are not passed to workers, which have their own. */
const PROCESS_ONLY = { threads: undefined, signal: undefined, onNotice: undefined };

export interface LocalModel {
  /** A hash of the weights, and of the settings that affect a reply but are not part of a request. */
  identity: string;
  chat: Chat;
  /** The settings with which a worker opens the same model. */
  chatSettings: object;
  close(): Promise<void>;
}

/** Whether `--model` is a GGUF file to run here. With `--base-url` it is not, as llama-server's model names end in .gguf. */
export function isLocalModel({ model = "", baseUrl }: MementoEvalSettings): boolean {
  return /\.gguf$/i.test(model) && !baseUrl && (existsSync(model) || !process.env.OPENAI_BASE_URL);
}

/** Replaces a training's output folder in `--model` with its GGUF, unless a server is to be asked for that name. */
export function withTrainedGguf(settings: MementoEvalSettings): MementoEvalSettings {
  const { model } = settings;
  const local = { ...settings, model: model && resolveGgufPath(model) };
  return isLocalModel(local) ? local : settings;
}

/** Wraps a GGUF file as a `Chat`. The weights are loaded only when a reply is not in the cache. */
export async function openLocalModel(settings: MementoEvalSettings): Promise<LocalModel> {
  if (settings.extraBody) throw new RecapkitError("bad_option", "--extra-body is for a server, and --model is a file.");
  const decoding = parseOptions(z.object(decodeOptions), settings);
  await requireGguf(decoding.model);
  const { chatTemplate, cacheTokens, maxModelLen } = decoding;
  const template = chatTemplate && existsSync(chatTemplate) ? readFileSync(chatTemplate, "utf8") : chatTemplate;
  let loaded: Decoder | undefined;
  const loadDecoder = memoizedAsync(async () => {
    loaded = await Decoder.open(decoding, { slots: Math.min(settings.workers, 256), swapBytes: SWAP_BYTES });
    return loaded;
  });
  return {
    identity: shortHashOf([await weightsDigest(decoding.model), template, cacheTokens, maxModelLen]),
    chatSettings: { ...decoding, model: resolve(decoding.model), chatTemplate: template, ...PROCESS_ONLY },
    chat: async ({ messages, maxTokens, extra }, signal) => {
      const decoder = await loadDecoder();
      const { eviction, sampling } = decoder;
      const pieces: string[] = [];
      const prepare = async () => {
        const prompt = await decoder.prompts.encode({ messages });
        if (prompt.startsIn === "reasoning") pieces.push(`${THINK_START}\n`);
        const onStep = ({ text }: Step) => pieces.push(text);
        return decoder.prepare({ prompt, maxTokens, signal, eviction, sampling, seed: [extra.seed, 0], onStep });
      };
      const start = await prepare().catch((error) => {
        const isTooLong = error instanceof RecapkitError && error.code === "context_length_exceeded";
        throw isTooLong ? new CallError("rejected", error.message) : error;
      });
      const { finalText, reason, promptTokens, tokens, peak, area } = await start();
      const whole = pieces.join("") + finalText;
      return {
        text: whole,
        whole,
        cache: { peak, area },
        exhaustedForMs: undefined,
        ending: reason === "stop" ? "complete" : "cut_off",
        usage: { prompt: promptTokens, cached: 0, completion: tokens },
      };
    },
    close: async () => loaded?.close(),
  };
}
