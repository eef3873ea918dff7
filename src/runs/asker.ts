import { CallError, type ChatRequest } from "../models/chat.js";
import { billedFrameTokens, countFrames, FRAME_TOKENS, seemsUnseen } from "../models/frames.js";
import { type Fault, faultOf, RecapkitError, RowError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { plural } from "../support/text.js";
import type { RequestSettings } from "./model-options.js";
import { type CallServices, endingFault, rowErrorOf } from "./paid-call.js";
import { CONTEXT_TOO_SMALL, DECLINED, FRAMES_UNSEEN, type Question } from "./question.js";

/** Leaves room for a reasoning model's thinking, and is within what most hosted models allow. */
const USUAL_REPLY_LIMIT = 8192;
const LARGEST_REPLY_LIMIT = 32_768;

type Reading<Answer> = { answer: Answer } | { fault: Fault };

/** Turns questions into valid answers: from the cache, or by asking until a reply parses. */
export class Asker {
  private readonly inFlight = new Map<string, { answer: Promise<unknown>; signals: (AbortSignal | undefined)[] }>();
  private readonly extra: Record<string, unknown>;

  constructor(
    private readonly settings: RequestSettings & { overwrite?: boolean },
    private readonly services: CallServices,
  ) {
    const { temperature, extraBody } = settings;
    this.extra = { ...extraBody, ...(temperature !== undefined && { temperature }) };
  }

  async ask<Answer>(question: Question<Answer>): Promise<Answer> {
    // The token limit is left out: it cannot have shaped a reply that ended by itself.
    const key = hashOf([question.model, question.messages, this.extra, question.sample ?? 0]);
    const { cache } = this.services;
    const answer = (): Promise<Answer> => this.answer(key, question);
    // Identical traces ask identical questions, and one reply serves them all.
    const shared = this.inFlight.get(key) ?? {
      answer: (cache.exclusively?.(key, answer) ?? answer()).finally(() => this.inFlight.delete(key)),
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
    const declinedKey = `${key} declined`;
    const wasDeclined = question.isOptional ? await cache.reply(declinedKey) : undefined;
    if (wasDeclined !== undefined) throw new RowError("reply_refused", wasDeclined);
    try {
      return await this.freshAnswer(key, question);
    } catch (error) {
      const { cause, message } = faultOf(error);
      if (cause === CONTEXT_TOO_SMALL && question.isDivisible)
        await cache.record(undefined, { key: dividedKey, text: message });
      if (DECLINED.includes(cause) && question.isOptional)
        await cache.record(undefined, { key: declinedKey, text: message });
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
        outcome = await this.call(key, tries, question, { model, messages: sent, maxTokens, extra: this.extra });
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        // Some servers count the whole limit against the context.
        if (error.kind === "too_long" && maxTokens > tight) {
          maxTokens = tight;
          tries--;
          continue;
        }
        throw rowErrorOf(error, stage, model);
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

  private async call<Answer>(
    key: string,
    tries: number,
    question: Question<Answer>,
    request: ChatRequest,
  ): Promise<Reading<Answer> & { hitLimit: boolean }> {
    const { notice } = this.services;
    const { stage, model, replyTokens } = question;
    const frames = countFrames(question.messages);
    const promptTokens = question.promptTokens + frames * billedFrameTokens(model);
    const isWanted = (): boolean => !this.inFlight.get(key)?.signals.every((signal) => signal?.aborted);
    const call = { key, tries, stage, request, promptTokens, replyTokens, isWanted };
    const { reading, usage, isUnseen } = await this.services.call(call, (reply, usage) => {
      const fault = endingFault(reply);
      const reading = fault ? { fault } : read(question, reply.text);
      const isUnseen = seemsUnseen(usage.prompt, question.promptTokens, frames);
      const kept = "answer" in reading ? { key: isUnseen ? unseenKey(key) : key, text: reply.text } : undefined;
      return { reading, usage, isUnseen, kept };
    });
    if (isUnseen) {
      const counted = `${usage.prompt} prompt tokens for ${plural(frames, "frame")} and their text`;
      const warning = unseenWarning(model, counted);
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
  }
}

function unseenKey(key: string): string {
  return `${key} unseen`;
}

function unseenWarning(model: string, counted: string): string {
  return `The video probably never arrived: the server counted ${counted}. Check that ${model} sees images through it.`;
}

function read<Answer>(question: Question<Answer>, text: string): Reading<Answer> {
  try {
    return { answer: question.parse(text) };
  } catch (error) {
    return { fault: faultOf(error) };
  }
}
