import { CallError, type ChatRequest } from "../../models/chat.js";
import { billedFrameTokens, countFrames, FRAME_TOKENS, FRAMES_UNSEEN, unseenFault } from "../../models/frames.js";
import type { Server } from "../../models/server.js";
import { type Fault, faultOf, RecapkitError, RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { plural } from "../../support/text.js";
import type { RequestSettings } from "../model-options.js";
import { FIRST_OUTPUT_TOKENS } from "../model-options.js";
import { type CallServices, endingFault, errorOf, type OnServer, redrawsOf } from "./model-call.js";
import { CONTEXT_TOO_SMALL, DECLINED, type Question } from "./question.js";

const LARGEST_REPLY_LIMIT = 32_768;

interface Answered<Answer> {
  answer: Answer;
  server: Server | undefined;
}

type Reading<Answer> = Answered<Answer> | { fault: Fault };

/** Turns questions into valid answers: from the cache, or by asking until a reply parses. */
export class Asker {
  private readonly inFlight = new Map<string, { answer: Promise<unknown>; signals: (AbortSignal | undefined)[] }>();
  /** The fields that the user set, and those with our defaults. */
  private readonly given: Record<string, unknown>;
  private readonly extra: Record<string, unknown>;

  constructor(
    private readonly settings: RequestSettings,
    private readonly services: CallServices,
  ) {
    const { temperature, extraBody, defaultFields } = settings;
    this.given = { ...extraBody, ...(temperature !== undefined && { temperature }) };
    this.extra = { ...this.given, ...defaultFields, ...this.given };
  }

  async ask<Answer>(question: Question<Answer>, onServer?: OnServer): Promise<Answer> {
    const key = this.keyOf(question, this.extra);
    const { cache } = this.services;
    const answer = (): Promise<Answered<Answer>> => this.answer(key, question);
    // Identical traces ask identical questions, and one reply serves them all.
    const shared = this.inFlight.get(key) ?? {
      answer: (cache.exclusively?.(key, answer) ?? answer()).finally(() => this.inFlight.delete(key)),
      signals: [],
    };
    shared.signals.push(question.signal);
    this.inFlight.set(key, shared);
    const answered = (await shared.answer) as Answered<Answer>;
    if (answered.server) onServer?.(answered.server);
    return answered.answer;
  }

  /** The token limit is left out: it cannot have shaped a reply that ended by itself. */
  private keyOf({ model, messages, sample = 0 }: Question<unknown>, fields: object): string {
    return hashOf([model, messages, fields, sample, ...redrawsOf(this.services, model)]);
  }

  private async answer<Answer>(key: string, question: Question<Answer>): Promise<Answered<Answer>> {
    const { cache } = this.services;
    // At version 1, OpenAI's replies were asked for, and stored, without our defaults.
    const stored =
      (await cache.reply(key)) ??
      (this.settings.defaultFields && (await cache.reply(this.keyOf(question, this.given))));
    const reading = stored && read(question, stored);
    if (reading && "answer" in reading) return reading;

    // A resumed run must take the same smaller windows, whose replies are stored, and not pay for this one again.
    const dividedKey = `${key} divided`;
    const wasDivided = question.isDivisible ? await cache.reply(dividedKey) : undefined;
    if (wasDivided !== undefined) throw new RowError(CONTEXT_TOO_SMALL, wasDivided.text);
    const declinedKey = `${key} declined`;
    const wasDeclined = question.isOptional ? await cache.reply(declinedKey) : undefined;
    if (wasDeclined !== undefined) throw new RowError("reply_refused", wasDeclined.text);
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

  private async freshAnswer<Answer>(key: string, question: Question<Answer>): Promise<Answered<Answer>> {
    const { model, messages, stage, promptTokens, replyTokens } = question;
    const { maxOutputTokens, contextTokens, retries } = this.settings;
    const taken = promptTokens + countFrames(messages) * FRAME_TOKENS;
    const room = Math.max(contextTokens - Math.ceil(taken * 1.15), replyTokens);
    const tight = Math.ceil(replyTokens * 1.5) + 200;
    let maxTokens = Math.min(room, maxOutputTokens ?? Math.max(FIRST_OUTPUT_TOKENS, 2 * replyTokens));
    const fields = { extra: this.extra, defaults: Object.keys(this.extra).filter((name) => !(name in this.given)) };
    let complaint = "";
    for (let tries = 1; ; tries++) {
      const last = messages[messages.length - 1];
      const sent = [...messages.slice(0, -1), { ...last, content: last.content + complaint }];
      let outcome: Reading<Answer> & { hitLimit: boolean };
      try {
        outcome = await this.call(key, tries, question, { model, messages: sent, maxTokens, ...fields });
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        // Some servers count the whole limit against the context.
        if (error.kind === "too_long" && maxTokens > tight) {
          maxTokens = tight;
          tries--;
          continue;
        }
        throw errorOf(error, stage, model);
      }
      if ("answer" in outcome) return outcome;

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
      if (!isCutOff && fault.cause !== "server_error" && fault.cause !== FRAMES_UNSEEN)
        complaint = `\n\nAn earlier reply could not be used: ${fault.message} Reply again, in full, in the form shown.`;
    }
  }

  private async call<Answer>(
    key: string,
    tries: number,
    question: Question<Answer>,
    request: ChatRequest,
  ): Promise<Reading<Answer> & { hitLimit: boolean }> {
    const { stage, model, replyTokens } = question;
    const frames = countFrames(question.messages);
    const promptTokens = question.promptTokens + frames * billedFrameTokens(model);
    const isWanted = (): boolean => !this.inFlight.get(key)?.signals.every((signal) => signal?.aborted);
    const call = { key, tries, stage, request, promptTokens, replyTokens, isWanted };
    const { reading, usage } = await this.services.call(call, (reply, usage) => {
      const { text, server } = reply;
      const fault = unseenFault(reply.usage?.prompt, question.promptTokens, frames) ?? endingFault(reply);
      const reading = fault ? { fault } : read(question, { text, server });
      return { reading, usage, kept: "answer" in reading ? { key, text, server } : undefined };
    });
    if (question.mustSee && "fault" in reading && reading.fault.cause === FRAMES_UNSEEN)
      throw new RecapkitError("no_vision", `${model}: ${reading.fault.message}`);
    return { ...reading, hitLimit: usage.completion >= request.maxTokens };
  }
}

function read<Answer>(
  question: Question<Answer>,
  { text, server }: { text: string; server?: Server },
): Reading<Answer> {
  try {
    return { answer: question.parse(text), server };
  } catch (error) {
    return { fault: faultOf(error) };
  }
}
