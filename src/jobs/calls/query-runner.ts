import { CallError, type ChatRequest } from "../../models/chat.js";
import {
  billedFrameTokens,
  countFrames,
  detectDroppedFrames,
  FRAME_TOKENS,
  FRAMES_UNSEEN,
} from "../../models/frames.js";
import type { Server } from "../../models/server.js";
import { type Fault, RecapkitError, RowError, rowFaultOrThrow } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { plural } from "../../support/text.js";
import { FIRST_OUTPUT_TOKENS, type RequestSettings } from "../model-options.js";
import {
  type CallServices,
  cacheVersionSuffix,
  findEndingFault,
  findFullContextFault,
  type OnServer,
  toJobError,
} from "./model-call.js";
import { CONTEXT_TOO_SMALL, DECLINED_CAUSES, type ModelQuery } from "./model-query.js";

const MAX_OUTPUT_TOKENS = 32_768;

interface AnswerWithServer<Answer> {
  answer: Answer;
  server: Server | undefined;
}

type ParsedReply<Answer> = AnswerWithServer<Answer> | { fault: Fault };

/** Answers queries from the cache, or by calling the model until a reply parses. */
export class QueryRunner {
  private readonly inFlight = new Map<string, { answer: Promise<unknown>; signals: (AbortSignal | undefined)[] }>();
  /** Extra request fields: those that the user set, and the same with our defaults added. */
  private readonly userFields: Record<string, unknown>;
  private readonly allFields: Record<string, unknown>;

  constructor(
    private readonly settings: RequestSettings,
    private readonly services: CallServices,
  ) {
    const { temperature, extraBody, defaultFields } = settings;
    this.userFields = { ...extraBody, ...(temperature !== undefined && { temperature }) };
    this.allFields = { ...this.userFields, ...defaultFields, ...this.userFields };
  }

  async ask<Answer>(query: ModelQuery<Answer>, onServer?: OnServer): Promise<Answer> {
    const key = this.cacheKey(query, this.allFields);
    const { cache } = this.services;
    const answer = (): Promise<AnswerWithServer<Answer>> => this.fetchAnswer(key, query);
    // Identical queries that are in flight together share one call.
    const shared = this.inFlight.get(key) ?? {
      answer: (cache.withLock?.(key, answer) ?? answer()).finally(() => this.inFlight.delete(key)),
      signals: [],
    };
    shared.signals.push(query.signal);
    this.inFlight.set(key, shared);
    const result = (await shared.answer) as AnswerWithServer<Answer>;
    if (result.server) onServer?.(result.server);
    return result.answer;
  }

  /** The token limit is not part of the key, since it has no effect on a reply that was not cut off. */
  private cacheKey({ model, messages, sample = 0 }: ModelQuery<unknown>, fields: object): string {
    return hashOf([model, messages, fields, sample, ...cacheVersionSuffix(this.services, model)]);
  }

  private async fetchAnswer<Answer>(key: string, query: ModelQuery<Answer>): Promise<AnswerWithServer<Answer>> {
    const { cache } = this.services;
    // The first release cached OpenAI's replies under a key without our default fields.
    const stored =
      (await cache.getReply(key)) ??
      (this.settings.defaultFields && (await cache.getReply(this.cacheKey(query, this.userFields))));
    const parsed = stored && parseReply(query, stored.text, stored.server);
    if (parsed && "answer" in parsed) return parsed;

    // Two failures are cached as well, so that a resumed run does not pay for them again: a prompt that was too long and
    // that the job can split ("divided"), and an optional query that the model would not answer ("declined").
    const dividedKey = `${key} divided`;
    const wasDivided = query.isDivisible ? await cache.getReply(dividedKey) : undefined;
    if (wasDivided !== undefined) throw new RowError(CONTEXT_TOO_SMALL, wasDivided.text);
    const declinedKey = `${key} declined`;
    const wasDeclined = query.isOptional ? await cache.getReply(declinedKey) : undefined;
    if (wasDeclined !== undefined) throw new RowError("reply_refused", wasDeclined.text);
    try {
      return await this.answerFromModel(key, query);
    } catch (error) {
      const { cause, message } = rowFaultOrThrow(error);
      if (cause === CONTEXT_TOO_SMALL && query.isDivisible)
        await cache.record(undefined, { key: dividedKey, text: message });
      if (DECLINED_CAUSES.includes(cause) && query.isOptional)
        await cache.record(undefined, { key: declinedKey, text: message });
      throw error;
    }
  }

  private async answerFromModel<Answer>(key: string, query: ModelQuery<Answer>): Promise<AnswerWithServer<Answer>> {
    const { model, messages, stage, promptTokens, replyTokens } = query;
    const { maxOutputTokens, contextTokens, retries } = this.settings;
    const inputTokens = promptTokens + countFrames(messages) * FRAME_TOKENS;
    // The margin allows for a tokenizer that counts more than ours.
    const contextLeft = Math.max(contextTokens - Math.ceil(inputTokens * 1.15), replyTokens);
    const tightLimit = Math.ceil(replyTokens * 1.5) + 200;
    let maxTokens = Math.min(contextLeft, maxOutputTokens ?? Math.max(FIRST_OUTPUT_TOKENS, 2 * replyTokens));
    const extra = this.allFields;
    const defaults = Object.keys(extra).filter((name) => !(name in this.userFields));
    let feedback = "";
    for (let tries = 1; ; tries++) {
      const last = messages[messages.length - 1];
      const sent = [...messages.slice(0, -1), { ...last, content: last.content + feedback }];
      let outcome: ParsedReply<Answer> & { hitLimit: boolean };
      try {
        outcome = await this.callOnce(key, tries, query, { model, messages: sent, maxTokens, extra, defaults });
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        // Some servers count the whole limit against the context.
        if (error.kind === "too_long" && maxTokens > tightLimit) {
          maxTokens = tightLimit;
          tries--;
          continue;
        }
        throw toJobError(error, stage, model);
      }
      if ("answer" in outcome) return outcome;

      const { fault, hitLimit } = outcome;
      const isCutOff = fault.cause === "reply_cut_off";
      // A reply that is cut off below the limit on a retry means that the context is full.
      if (isCutOff && !hitLimit && tries > 1 && query.isDivisible) throw new RowError(CONTEXT_TOO_SMALL, fault.message);
      if (tries > retries)
        throw new RowError(fault.cause, `${stage} (${model}), ${plural(tries, "attempt")}: ${fault.message}`);
      if (isCutOff && hitLimit && !maxOutputTokens)
        maxTokens = Math.max(maxTokens, Math.min(2 * maxTokens, contextLeft, MAX_OUTPUT_TOKENS));
      // The feedback goes at the end, so that the provider's prefix cache still covers the prompt.
      if (!isCutOff && fault.cause !== "server_error" && fault.cause !== FRAMES_UNSEEN)
        feedback = `\n\nAn earlier reply could not be used: ${fault.message} Reply again, in full, in the form shown.`;
    }
  }

  private async callOnce<Answer>(
    key: string,
    tries: number,
    query: ModelQuery<Answer>,
    request: ChatRequest,
  ): Promise<ParsedReply<Answer> & { hitLimit: boolean }> {
    const { stage, model, replyTokens } = query;
    const frames = countFrames(query.messages);
    const promptTokens = query.promptTokens + frames * billedFrameTokens(model);
    const isNeeded = (): boolean => !this.inFlight.get(key)?.signals.every((signal) => signal?.aborted);
    const call = { key, tries, stage, request, promptTokens, replyTokens, isNeeded };
    const { parsed, usage } = await this.services.call(call, (reply, usage) => {
      const { text, server } = reply;
      const fault =
        detectDroppedFrames(reply.usage?.prompt, query.promptTokens, frames) ??
        findFullContextFault(reply, request.maxTokens) ??
        findEndingFault(reply);
      const parsed = fault ? { fault } : parseReply(query, text, server);
      return { parsed, usage, toCache: "answer" in parsed ? { key, text, server } : undefined };
    });
    if (query.requiresVision && "fault" in parsed && parsed.fault.cause === FRAMES_UNSEEN)
      throw new RecapkitError("no_vision", `${model}: ${parsed.fault.message}`);
    return { ...parsed, hitLimit: usage.completion >= request.maxTokens };
  }
}

function parseReply<Answer>(query: ModelQuery<Answer>, text: string, server?: Server): ParsedReply<Answer> {
  try {
    return { answer: query.parse(text), server };
  } catch (error) {
    return { fault: rowFaultOrThrow(error) };
  }
}
