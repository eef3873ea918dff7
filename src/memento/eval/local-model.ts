import { existsSync, readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { z } from "zod";
import { CallError, type Chat } from "../../models/chat.js";
import { resolveGgufPath } from "../../models/trained-files.js";
import { weightsDigest } from "../../models/weights-digest.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { memoizedAsync } from "../../support/memo.js";
import { parseOptions } from "../../support/options/declare.js";
import {
  chooseEngine,
  type EngineChoice,
  findUnfinishedTraining,
  isHuggingFaceFolder,
  modelName,
  vllmName,
} from "../decode/choose-engine.js";
import type { Step } from "../decode/completion.js";
import { Decoder } from "../decode/decoder.js";
import type { EngineSetup } from "../decode/decoder-info.js";
import { requireGguf } from "../decode/llama/gguf-metadata.js";
import { DEFAULT_SWAP_GB, type DecodeSettings, decodeOptions, SLOTS } from "../decode/options.js";
import { readChatTemplate } from "../decode/text/template-file.js";
import { THINK_START } from "../format.js";
import type { MementoEvalSettings } from "./options.js";

/** Settings that are not passed to workers, which have their own. */
const PROCESS_ONLY = { threads: undefined, python: undefined, signal: undefined, onNotice: undefined };

export interface LocalModel {
  /** Its name in reports. */
  name: string;
  /** A hash of the weights, and of the settings that affect a reply but are not part of a request. */
  identity: string;
  /** What the output folder records in place of the identity, so that a refused rerun names the flag that changed. */
  storedSettings: Record<string, unknown>;
  chat: Chat;
  /** The settings with which a worker opens the same model. */
  chatSettings: object;
  close(): Promise<void>;
}

/**
 * The engine for `--model`, or undefined if a server is to be asked for that name. With `--base-url` one always is, since
 * llama-server and vLLM name their models by path.
 */
export function chooseLocalModel(settings: MementoEvalSettings): EngineChoice | undefined {
  const { model, engine, baseUrl } = settings;
  if (!model || baseUrl) return undefined;
  const [gguf, hasServer] = [resolveGgufPath(model), Boolean(process.env.OPENAI_BASE_URL)];
  const isLocal = /\.gguf$/i.test(gguf) ? existsSync(gguf) || !hasServer : isHuggingFaceFolder(model) && !hasServer;
  return engine || isLocal || findUnfinishedTraining(model) ? chooseEngine({ ...settings, model }) : undefined;
}

/** Wraps a local model as a `Chat`. The weights are loaded only when a reply is not in the cache. */
export async function openLocalModel(
  settings: MementoEvalSettings & { templateFile?: string; templateText?: string },
  { downloads = true } = {},
): Promise<LocalModel> {
  if (settings.extraBody) throw new RecapkitError("bad_option", "--extra-body is for a server, and --model runs here.");
  const decoding = parseOptions(z.object(decodeOptions), settings);
  const choice = chooseEngine(decoding);
  const { engine } = choice;
  const path = await findWeights(choice, decoding, downloads);
  const { chatTemplate, cacheTokens, maxModelLen, dtype = "auto", vllmArgs } = decoding;
  const templateText = settings.templateText ?? (chatTemplate && (await readChatTemplate(chatTemplate)));
  // Stored replies are keyed by the file as it is, with its own line endings.
  const templateFile = settings.templateFile ?? (chatTemplate && readFileSync(chatTemplate, "utf8"));
  const weights = path && (await weightsDigest(path));
  const shared = [weights, templateFile, cacheTokens, maxModelLen];

  const closing = new AbortController();
  let opening: Promise<Decoder> | undefined;
  const loadDecoder = memoizedAsync(() => {
    const signal = AbortSignal.any(decoding.signal ? [decoding.signal, closing.signal] : [closing.signal]);
    const capacity = { slots: Math.min(settings.workers, SLOTS[engine].most), swapBytes: DEFAULT_SWAP_GB * 1e9 };
    opening = Decoder.open({ ...decoding, model: path ?? choice.model, templateText, signal }, capacity);
    return opening;
  });
  const model = existsSync(choice.model) ? resolve(choice.model) : choice.model;
  const name = engine === "vllm" ? modelName(choice) : basename(choice.model);
  const vllmSettings = {
    model: `${name} (${shortHashOf([weights])})`,
    engine,
    dtype,
    vllmArgs: vllmArgs && withLongValuesHashed(vllmArgs),
    chatTemplate: templateFile && shortHashOf(templateFile),
    cacheTokens,
    maxModelLen,
  };
  return {
    name,
    // Released folders of a GGUF's evaluation record the identity whole.
    storedSettings: engine === "vllm" ? vllmSettings : {},
    identity: shortHashOf(engine === "vllm" ? [...shared, engine, dtype, vllmArgs] : shared),
    chatSettings: { ...decoding, engine, model, templateFile, templateText, ...PROCESS_ONLY },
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
      const { device, dtype, eviction: inForce } = decoder.info;
      const whole = pieces.join("") + finalText;
      return {
        text: whole,
        whole,
        cache: { peak, area },
        setup: { engine, device, dtype, eviction: inForce } satisfies EngineSetup,
        exhaustedForMs: undefined,
        ending: reason === "stop" ? "complete" : "cut_off",
        usage: { prompt: promptTokens, cached: 0, completion: tokens },
      };
    },
    async close() {
      closing.abort(new RecapkitError("shutting_down", "The model is being closed."));
      await (await opening?.catch(() => undefined))?.close();
    },
  };
}

/** A report gets shared, and anything longer than a word or a number may hold a key or a path. */
function withLongValuesHashed(flags: Record<string, unknown>): Record<string, unknown> {
  const isShort = (value: unknown): boolean => /^"?[\w.-]{1,16}"?$/.test(JSON.stringify(value));
  return Object.fromEntries(
    Object.entries(flags).map(([name, value]) => [name, isShort(value) ? value : shortHashOf(value)]),
  );
}

/** The model's file or folder. One from the hub is downloaded, since its weights are what identifies it. */
async function findWeights(
  { engine, model }: EngineChoice,
  settings: DecodeSettings,
  downloads: boolean,
): Promise<string | undefined> {
  if (engine === "llama.cpp") await requireGguf(model);
  if (existsSync(model)) return model;
  return downloads ? (await import("../decode/vllm/python.js")).downloadModel(vllmName(model), settings) : undefined;
}
