import { CallError, type ChatReply, type ChatRequest } from "../models/chat.js";
import { billedFrameTokens, countFrames, FRAME_TOKENS, seemsUnseen } from "../models/frames.js";
import type { Pricing } from "../models/prices.js";
import { countTokens } from "../models/tokenizer.js";
import { type Fault, faultOf, RecapkitError, RowError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { excerpt, plural } from "../support/text.js";
import type { Budget } from "./budget.js";
import type { ModelSettings } from "./model-options.js";
import { CONTEXT_TOO_SMALL, FRAMES_UNSEEN, type Question } from "./question.js";
import type { Sender } from "./sender.js";
import type { ReplyCache } from "./store.js";

/** Leaves room for a reasoning model's thinking, and is within what most hosted models allow. */
const USUAL_REPLY_LIMIT = 8192;
const LARGEST_REPLY_LIMIT = 32_768;
/** The model's tokenizer may count more than ours. */
const TOKENIZER_MARGIN = 1.3;

const CAUSE_OF: Record<CallError["kind"], string> = {
  rate_limited: "rate_limited",
  server_error: "server_error",
  unreachable: "server_error",
  too_long: CONTEXT_TOO_SMALL,
  rejected: "request_rejected",
  refused: "reply_refused",
};

type Reading<Answer> = { answer: Answer } | { fault: Fault };

interface Services {
  sender: Sender;
  cache: ReplyCache;
  budget: Budget;
  price: Pricing;
  notice: (topic: string, message: string) => void;
}

/** Turns questions into valid answers: from the cache, or by asking until a reply parses. */
export class Asker {
  private readonly inFlight = new Map<string, { answer: Promise<unknown>; signals: (AbortSignal | undefined)[] }>();
  private readonly extra: Record<string, unknown>;

  constructor(
    private readonly settings: ModelSettings & { overwrite?: boolean },
    private readonly services: Services,
  ) {
    const { temperature, extraBody } = settings;
    this.extra = { ...extraBody, ...(temperature !== undefined && { temperature }) };
  }

  async ask<Answer>(question: Question<Answer>): Promise<Answer> {
    // The token limit is left out: it cannot have shaped a reply that ended by itself.
    const key = hashOf([question.model, question.messages, this.extra, question.sample ?? 0]);
    // Identical traces ask identical questions, and one reply serves them all.
    const shared = this.inFlight.get(key) ?? {
      answer: this.answer(key, question).finally(() => this.inFlight.delete(key)),
      signals: [],
    };
    shared.signals.push(question.signal);
    this.inFlight.set(key, shared);
    return shared.answer as Promise<Answer>;
  }

  private async answer<Answer>(key: string, question: Question<Answer>): Promise<Answer> {
    const { cache } = this.services;
    const stored = (await cache.reply(key)) ?? (await this.unseenReply(key, question));
    const reading = stored === undefined ? undefined : read(question, stored);
    if (reading && "answer" in reading) return reading.answer;

    // A resumed run must take the same smaller windows, whose replies are stored, and not pay for this one again.
    const dividedKey = `${key} divided`;
    const wasDivided = question.isDivisible ? await cache.reply(dividedKey) : undefined;
    if (wasDivided !== undefined) throw new RowError(CONTEXT_TOO_SMALL, wasDivided);
    try {
      return await this.freshAnswer(key, question);
    } catch (error) {
      const { cause, message } = faultOf(error);
      if (cause === CONTEXT_TOO_SMALL && question.isDivisible)
        await cache.record(undefined, { key: dividedKey, text: message });
      throw error;
    }
  }

  /** A reply that was made without the frames is kept apart. It always comes with its warning, and `overwrite` asks again. */
  private async unseenReply(key: string, { model, messages, mustSee }: Question<unknown>): Promise<string | undefined> {
    if (countFrames(messages) === 0 || mustSee || this.settings.overwrite) return undefined;
    const reply = await this.services.cache.reply(unseenKey(key));
    if (reply !== undefined)
      this.services.notice(FRAMES_UNSEEN, unseenWarning(model, "too few prompt tokens for its frames"));
    return reply;
  }

  private async freshAnswer<Answer>(key: string, question: Question<Answer>): Promise<Answer> {
    const { model, messages, stage, promptTokens, replyTokens } = question;
    const { maxOutputTokens, contextTokens, retries } = this.settings;
    const taken = promptTokens + countFrames(messages) * FRAME_TOKENS;
    const room = Math.max(contextTokens - Math.ceil(taken * 1.15), replyTokens);
    const tight = Math.ceil(replyTokens * 1.5) + 200;
    let maxTokens = Math.min(room, maxOutputTokens ?? Math.max(USUAL_REPLY_LIMIT, 2 * replyTokens));
    let complaint = "";
    for (let tries = 1; ; tries++) {
      const last = messages[messages.length - 1];
      const sent = [...messages.slice(0, -1), { ...last, content: last.content + complaint }];
      let outcome: Reading<Answer> & { hitLimit: boolean };
      try {
        outcome = await this.call(key, question, { model, messages: sent, maxTokens, extra: this.extra });
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        // Some servers count the whole limit against the context.
        if (error.kind === "too_long" && maxTokens > tight) {
          maxTokens = tight;
          tries--;
          continue;
        }
        throw new RowError(CAUSE_OF[error.kind], `${stage} (${model}): ${error.message}`);
      }
      if ("answer" in outcome) return outcome.answer;

      const { fault, hitLimit } = outcome;
      const isCutOff = fault.cause === "reply_cut_off";
      // Stopping short of the limit twice means that the context ran out.
      if (isCutOff && !hitLimit && tries > 1 && question.isDivisible)
        throw new RowError(CONTEXT_TOO_SMALL, fault.message);
      if (tries > retries)
        throw new RowError(fault.cause, `${stage} (${model}), ${plural(tries, "attempt")}: ${fault.message}`);
      if (isCutOff && hitLimit && !maxOutputTokens)
        maxTokens = Math.max(maxTokens, Math.min(2 * maxTokens, room, LARGEST_REPLY_LIMIT));
      // It goes last, so the provider's prefix cache still serves the rest.
      if (!isCutOff && fault.cause !== "server_error")
        complaint = `\n\nAn earlier reply could not be used: ${fault.message} Reply again, in full, in the form shown.`;
    }
  }

  /** One paid call, recorded before anything else can happen to it. */
  private call<Answer>(
    key: string,
    question: Question<Answer>,
    request: ChatRequest,
  ): Promise<Reading<Answer> & { hitLimit: boolean }> {
    const { sender, cache, budget, price, notice } = this.services;
    const { stage, model, replyTokens } = question;
    const frames = countFrames(question.messages);
    const promptTokens = question.promptTokens + frames * billedFrameTokens(model);
    const worst = { prompt: Math.ceil(promptTokens * TOKENIZER_MARGIN), cached: 0, completion: request.maxTokens };
    const worstCost = this.settings.maxCost === undefined ? 0 : (price(model, worst) ?? 0);
    return budget.holding("calls", worstCost, async () => {
      const isWanted = (): boolean => !this.inFlight.get(key)?.signals.every((signal) => signal?.aborted);
      const reply = await sender.send(request, promptTokens + replyTokens, isWanted);
      const usage = reply.usage ?? {
        prompt: promptTokens,
        cached: 0,
        completion: countTokens(reply.text) || replyTokens,
      };
      const fault = endingFault(reply);
      const reading = fault ? { fault } : read(question, reply.text);
      const isUsable = "answer" in reading;
      const isUnseen = seemsUnseen(usage.prompt, question.promptTokens, frames);
      const cost = price(model, usage);
      budget.spend(cost ?? 0);
      await cache.record(
        {
          stage,
          model,
          calls: 1,
          unusable_replies: isUsable ? 0 : 1,
          prompt_tokens: usage.prompt,
          cached_prompt_tokens: usage.cached,
          completion_tokens: usage.completion,
          cost_usd: cost ?? null,
        },
        isUsable ? { key: isUnseen ? unseenKey(key) : key, text: reply.text } : undefined,
      );
      if (reply.usage && usage.completion > request.maxTokens) {
        notice(
          "overrun",
          `${model} wrote ${usage.completion} tokens against a limit of ${request.maxTokens}. The server ignores the limit.`,
        );
      }
      if (isUnseen) {
        const warning = unseenWarning(
          model,
          `${usage.prompt} prompt tokens for ${plural(frames, "frame")} and their text`,
        );
        if (question.mustSee) throw new RecapkitError("no_vision", warning);
        notice(FRAMES_UNSEEN, `${warning} Then --overwrite asks again.`);
      } else if (frames === 0 && usage.prompt < promptTokens / 2) {
        const remedy = "If it cuts long prompts, as Ollama does, give its context with --context-tokens.";
        notice(
          "short prompt",
          `The server counted ${usage.prompt} prompt tokens where about ${promptTokens} were sent. ${remedy}`,
        );
      }
      return { ...reading, hitLimit: usage.completion >= request.maxTokens };
    });
  }
}

function unseenKey(key: string): string {
  return `${key} unseen`;
}

function unseenWarning(model: string, counted: string): string {
  return `The video probably never arrived: the server counted ${counted}. Check that ${model} sees images through it.`;
}

function endingFault({ ending, text }: ChatReply): Fault | undefined {
  if (ending === "refused") return { cause: "reply_refused", message: `the model refused ("${excerpt(text)}").` };
  if (ending === "timed_out") return { cause: "server_error", message: "no reply came in time. See --timeout." };
  if (ending === "complete") return undefined;
  return { cause: "reply_cut_off", message: "the reply was cut off. See --max-output-tokens and --context-tokens." };
}

function read<Answer>(question: Question<Answer>, text: string): Reading<Answer> {
  try {
    return { answer: question.parse(text) };
  } catch (error) {
    return { fault: faultOf(error) };
  }
}
