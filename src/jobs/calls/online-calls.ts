import { CallError, type ChatReply, type Usage } from "../../models/chat.js";
import { FRAMES_UNSEEN } from "../../models/frames.js";
import type { Pricing } from "../../models/prices.js";
import type { Server } from "../../models/server.js";
import { RecapkitError, RowError } from "../../support/errors.js";
import type { CallBudget, OpenCall } from "../cost/budget.js";
import { type StageUsage, stageUsage, unusableReply } from "../cost/usage.js";
import { takingTurns } from "../scheduling/event-loop.js";
import { lacksFrames, mayLackFrames } from "../servers/frame-check.js";
import type { Probe } from "../servers/truncation-check.js";
import type { KeptReply } from "../state/store.js";
import { type Call, type Caller, type CallServices, usageOf } from "./model-call.js";
import type { Attempt, Sender } from "./request-sender.js";

/** The least that OpenAI's reasoning models take. */
const PROBE_TOKENS = 16;

const nextTurn = takingTurns();

export interface OnlineServices extends Omit<CallServices, "call"> {
  sender: Sender;
  price: Pricing;
  /** Absent where nothing is stored. */
  budget?: CallBudget;
  /** Throws for a server whose replies must not join those that are stored. */
  admit?: (server: Server) => void | Promise<void>;
}

type Settle = (kept: KeptReply | undefined, isUsable: boolean) => Promise<void>;

/** Services whose calls go to the server one by one. Each attempt is counted before it is sent. */
export function onlineServices({ sender, budget, price, admit, ...services }: OnlineServices): CallServices {
  const { cache, notice } = services;

  /** A reply may raise the worst case while a call waits for its money. */
  const openCall = async (worstCase: () => StageUsage): Promise<OpenCall | undefined> => {
    for (;;) {
      const worst = worstCase();
      const open = await budget?.open(worst);
      if (!open || worstCase().cost_usd === worst.cost_usd) return open;
      await cache.record(undefined, undefined, { call: open.id }).finally(open.close);
    }
  };

  /** `take` must `settle` the reply, which stores it with its cost. */
  const send = <Result>(
    asked: Call,
    take: (reply: ChatReply, usage: Usage, settle: Settle) => Promise<Result>,
  ): Promise<Result> => {
    const { stage, request, promptTokens, replyTokens, isWanted = () => true } = asked;
    const { model, maxTokens } = request;
    const priced = (usage: Usage, isUsable: boolean): StageUsage => ({
      ...stageUsage(stage, model, usage, price(model, usage)),
      unusable_replies: isUsable ? 0 : 1,
    });
    const begin = async (): Promise<Attempt<Result>> => {
      const server = await sender.server(model);
      if (server) await admit?.(server);
      const open = await openCall(() => priced(sender.worstCase.of(asked), false));
      const record = (spent: StageUsage | undefined, kept?: KeptReply): Promise<void> =>
        cache.record(spent, kept, { call: open?.id });
      const failed = async (error: unknown): Promise<void> => {
        const charge =
          error instanceof CallError
            ? error.charge
            : error instanceof RecapkitError || error instanceof RowError
              ? undefined
              : "unknown";
        if (charge !== "unknown") await record(charge && priced(charge, false));
      };
      const answered = async (reply: ChatReply): Promise<Result> => {
        await nextTurn();
        const usage = usageOf(reply, { ...asked, limit: maxTokens });
        if (reply.usage) sender.worstCase.learn(asked, usage);
        if (reply.usage && usage.completion > maxTokens)
          notice(
            "overrun",
            `${model} wrote ${usage.completion} tokens against a limit of ${maxTokens}. The server ignores the limit.`,
          );
        return take(reply, usage, async (kept, isUsable) => {
          const spent = priced(usage, isUsable);
          // The server may have gone on to its limit, so the worst case stays.
          if (!(reply.ending === "timed_out" && open && spent.cost_usd)) await record(spent, kept);
        });
      };
      return {
        failed: (error) => failed(error).finally(open?.close),
        answered: (reply) => answered(reply).finally(open?.close),
      };
    };
    return sender.send(request, promptTokens + replyTokens, isWanted, begin);
  };

  const probe: Probe = (request, promptTokens) => {
    const sizes = { promptTokens, replyTokens: PROBE_TOKENS };
    const call = {
      key: "",
      tries: 1,
      stage: "probe",
      request: { ...request, maxTokens: PROBE_TOKENS, isProbe: true },
      ...sizes,
    };
    return send(call, async (reply, _, settle) => {
      await settle(undefined, true);
      if (reply.ending === "timed_out") throw new CallError("server_error", "no reply came in time. See --timeout.");
      return reply.usage?.prompt;
    });
  };

  const call: Caller = async (asked, read) => {
    const check = sender.promptCheck(asked.request.model);
    check.requireFits(asked);
    const first = await send(asked, async (reply, usage, settle) => {
      try {
        if (reply.server) await admit?.(reply.server);
      } catch (error) {
        await settle(undefined, false);
        throw error;
      }
      // A probe is a call of its own, so this one is settled first.
      const counted = reply.usage?.prompt ?? 0;
      const doubts = { cut: check.isDoubtful(asked, counted), frames: mayLackFrames(asked.request, counted) };
      const isDoubtful = doubts.cut || doubts.frames;
      const reading = isDoubtful ? undefined : read(reply, usage);
      await settle(reading?.kept, isDoubtful || reading?.kept !== undefined);
      return { reply, usage, reading, doubts };
    });
    if (first.reading) return first.reading;

    let reading: ReturnType<typeof read> | undefined;
    try {
      const { reply, usage, doubts } = first;
      if (doubts.cut) await check.settle(asked, usage.prompt, probe);
      const isUnseen = doubts.frames && (await lacksFrames(asked.request, usage.prompt, probe));
      reading = read(isUnseen ? { ...reply, ending: FRAMES_UNSEEN } : reply, usage);
      return reading;
    } finally {
      await cache.record(reading?.kept ? undefined : unusableReply(asked.stage, asked.request.model), reading?.kept);
    }
  };
  return { ...services, call };
}
