import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { CallError, type Chat } from "../../models/chat.js";
import { ggufOf } from "../../models/trained-files.js";
import { weightsDigest } from "../../models/weights-digest.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { untilSuccess } from "../../support/memo.js";
import { parseOptions } from "../../support/options/declare.js";
import { Decoder } from "../decode/decoder.js";
import { requireGguf } from "../decode/llama/gguf-facts.js";
import { decodeOptions } from "../decode/options.js";
import { DEFAULT_SAMPLING } from "../decode/sampler.js";
import { THINK_START } from "../format.js";
import type { MementoEvalSettings } from "./options.js";

const SWAP_BYTES = 4e9;
const OF_THIS_PROCESS = { threads: undefined, signal: undefined, onNotice: undefined };

export interface LocalModel {
  /** Changes with the file, and with whatever else shapes a reply and is not in a request. */
  identity: string;
  chat: Chat;
  /** Opens the same model on a worker. */
  chatSettings: object;
  close(): Promise<void>;
}

/** llama-server names its model by its file too, so an address decides first. */
export function isLocalModel({ model = "", baseUrl }: MementoEvalSettings): boolean {
  return /\.gguf$/i.test(model) && !baseUrl && (existsSync(model) || !process.env.OPENAI_BASE_URL);
}

/** vLLM names a model by its folder, so with an address the name stays. */
export function withTrainedGguf(settings: MementoEvalSettings): MementoEvalSettings {
  const { model } = settings;
  const local = { ...settings, model: model && ggufOf(model) };
  return isLocalModel(local) ? local : settings;
}

/** A GGUF file as a chat. It is loaded for the first reply that is not stored. */
export async function openLocalModel(settings: MementoEvalSettings): Promise<LocalModel> {
  if (settings.extraBody) throw new RecapkitError("bad_option", "--extra-body is for a server, and --model is a file.");
  const decoding = parseOptions(z.object(decodeOptions), settings);
  await requireGguf(decoding.model);
  const { chatTemplate, cacheTokens, maxModelLen } = decoding;
  const template = chatTemplate && existsSync(chatTemplate) ? readFileSync(chatTemplate, "utf8") : chatTemplate;
  let loaded: Decoder | undefined;
  const decoder = untilSuccess(async () => {
    loaded = await Decoder.open(decoding, { slots: Math.min(settings.workers, 256), swapBytes: SWAP_BYTES });
    return loaded;
  });
  return {
    identity: shortHashOf([await weightsDigest(decoding.model), template, cacheTokens, maxModelLen]),
    chatSettings: { ...decoding, model: resolve(decoding.model), chatTemplate: template, ...OF_THIS_PROCESS },
    chat: async ({ messages, maxTokens, extra }, signal) => {
      const model = await decoder();
      const { temperature, topP, topK } = decoding;
      let whole = "";
      const { start, opensIn } = await model.prompts
        .read({ messages })
        .then((prompt) => ({
          opensIn: prompt.opensIn,
          start: model.prepare({
            prompt,
            maxTokens,
            signal,
            eviction: model.eviction,
            seed: [extra.seed, 0],
            sampling: { ...DEFAULT_SAMPLING, temperature, topP, topK },
            onStep: ({ text }) => {
              whole += text;
            },
          }),
        }))
        .catch((error) => {
          throw error instanceof RecapkitError && error.code === "context_length_exceeded"
            ? new CallError("rejected", error.message)
            : error;
        });
      const { rest, reason, promptTokens, tokens, peak, area } = await start();
      whole = `${opensIn === "reasoning" ? `${THINK_START}\n` : ""}${whole}${rest}`;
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
