import { CallError, type ChatReply, type Usage } from "../../models/chat.js";
import { FRAMES_UNSEEN } from "../../models/frames.js";
import type { Pricing } from "../../models/prices.js";
import type { Server } from "../../models/server.js";
import { RecapkitError, RowError } from "../../support/errors.js";
import type { CallBudget, OpenCall } from "../cost/budget.js";
import { type StageUsage, stageUsage, unusableReply } from "../cost/usage.js";
import { createEventLoopYielder } from "../scheduling/event-loop.js";
import { lacksFrames, mayLackFrames } from "../servers/frame-check.js";
import type { Probe } from "../servers/truncation-check.js";
import type { CachedReply } from "../state/store.js";
import {
  type CallServices,
  findFullContextFault,
  type ModelCall,
  type ModelCaller,
  resolveUsage,
  type Warn,
} from "./model-call.js";
import type { RequestSender } from "./request-sender.js";
import { GENERATE_STAGE } from "./sampler.js";

/** The smallest output limit that OpenAI's reasoning models accept. */
const PROBE_TOKENS = 16;

const yieldToEventLoop = createEventLoopYielder();

export interface OnlineOptions extends Omit<CallServices, "call"> {
  sender: RequestSender;
  price: Pricing;
  warn: Warn;
  /** Absent if spending is not stored. */
  budget?: CallBudget;
  /** Throws for a server whose replies must not be mixed with the stored ones. */
  checkServer?: (server: Server) => void | Promise<void>;
}

/** Stores a reply's cost, and `toCache` if it is given. */
type RecordReply = (toCache: CachedReply | undefined, isUsable: boolean) => Promise<void>;

/** Sends each call straight to the server, not in a batch. Its worst-case cost is reserved before it is sent. */
export function createOnlineServices(options: OnlineOptions): CallServices {
  const { sender, budget, price, checkServer, cache, warn, cacheVersions } = options;

  /** Another reply may raise the worst case while this call waits for the budget. It then reserves again. */
  const reserve = async (worstCase: () => StageUsage): Promise<OpenCall | undefined> => {
    for (;;) {
      const reserved = worstCase();
      const open = await budget?.open(reserved);
      if (!open || worstCase().cost_usd === reserved.cost_usd) return open;
      await cache.record(undefined, undefined, { call: open.id }).finally(open.close);
    }
  };

  /** `onReply` must call `record`, or the call stays counted at its worst case. */
  const send = <Result>(
    call: ModelCall,
    onReply: (reply: ChatReply, usage: Usage, record: RecordReply) => Promise<Result>,
  ): Promise<Result> => {
    const { stage, request, promptTokens, replyTokens, isNeeded = () => true } = call;
    const { model, maxTokens } = request;
    const withCost = (usage: Usage, isUsable: boolean): StageUsage => ({
      ...stageUsage(stage, model, usage, price(model, usage)),
      unusable_replies: isUsable ? 0 : 1,
    });
    return sender.send(request, promptTokens + replyTokens, isNeeded, async () => {
      const server = await sender.chat.server?.(model);
      if (server) await checkServer?.(server);
      const open = await reserve(() => withCost(sender.worstCase.estimate(call), false));
      const record = (spent: StageUsage | undefined, toCache?: CachedReply): Promise<void> =>
        cache.record(spent, toCache, { call: open?.id });
      const failed = async (error: unknown): Promise<void> => {
        const charge = findCharge(error);
        if (charge !== "unknown") await record(charge && withCost(charge, false));
      };
      const answered = async (reply: ChatReply): Promise<Result> => {
        await yieldToEventLoop();
        const usage = resolveUsage(reply, { ...call, limit: maxTokens });
        if (reply.usage) sender.worstCase.observe(call, usage);
        if (reply.usage && usage.completion > maxTokens) {
          const overrun = `${model} wrote ${usage.completion} tokens against a limit of ${maxTokens}.`;
          warn("overrun", `${overrun} The server ignores the limit.`);
        }
        // An evaluation keeps such a reply, so its user should hear of it before the whole run is spent.
        const fullContext = stage === GENERATE_STAGE && findFullContextFault(reply, maxTokens);
        if (fullContext) warn("context", `${model}: ${fullContext.message}`);
        return onReply(reply, usage, async (toCache, isUsable) => {
          const spent = withCost(usage, isUsable);
          // After a timeout the server may have generated up to the limit, so the worst case stays counted.
          if (!(reply.ending === "timed_out" && open && spent.cost_usd)) await record(spent, toCache);
        });
      };
      return {
        failed: (error) => failed(error).finally(open?.close),
        answered: (reply) => answered(reply).finally(open?.close),
      };
    });
  };

  /** A probe is an extra request with a tiny output limit, sent only to learn the server's count of prompt tokens. */
  const probe: Probe = (original, promptTokens) => {
    const request = { ...original, maxTokens: PROBE_TOKENS, isProbe: true };
    const call = { key: "", tries: 1, stage: "probe", request, promptTokens, replyTokens: PROBE_TOKENS };
    return send(call, async (reply, _, record) => {
      await record(undefined, true);
      if (reply.ending === "timed_out") throw new CallError("server_error", "no reply came in time. See --timeout.");
      return reply.usage?.prompt;
    });
  };

  /** If the server's token count suggests that it dropped text or frames, probes check that before the reply is used. */
  const callAndVerify: ModelCaller = async (call, parse) => {
    const truncation = sender.truncationCheck(call.request.model);
    truncation.requireFits(call);
    const first = await send(call, async (reply, usage, record) => {
      try {
        if (reply.server) await checkServer?.(reply.server);
      } catch (error) {
        await record(undefined, false);
        throw error;
      }
      const serverTokens = reply.usage?.prompt ?? 0;
      const mayBeTruncated = truncation.isSuspect(call, serverTokens);
      const mayHaveLostFrames = mayLackFrames(call.request, serverTokens);
      const needsProbe = mayBeTruncated || mayHaveLostFrames;
      const parsed = needsProbe ? undefined : parse(reply, usage);
      // A probe needs a request slot and budget of its own, so this call is recorded first.
      await record(parsed?.toCache, needsProbe || parsed?.toCache !== undefined);
      return { reply, usage, parsed, mayBeTruncated, mayHaveLostFrames };
    });
    if (first.parsed) return first.parsed;

    let parsed: ReturnType<typeof parse> | undefined;
    try {
      const { reply, usage } = first;
      if (first.mayBeTruncated) await truncation.verify(call, usage.prompt, probe);
      const hasLostFrames = first.mayHaveLostFrames && (await lacksFrames(call.request, usage.prompt, probe));
      parsed = parse(hasLostFrames ? { ...reply, ending: FRAMES_UNSEEN } : reply, usage);
      return parsed;
    } finally {
      await cache.record(parsed?.toCache ? undefined : unusableReply(call.stage, call.request.model), parsed?.toCache);
    }
  };
  return { call: callAndVerify, cache, cacheVersions };
}

/** What the provider bills for a failed request: undefined if nothing, or "unknown" if it may have been processed. */
function findCharge(error: unknown): CallError["charge"] {
  if (error instanceof CallError) return error.charge;
  return error instanceof RecapkitError || error instanceof RowError ? undefined : "unknown";
}
