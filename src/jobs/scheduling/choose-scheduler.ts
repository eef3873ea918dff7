import { baseUrlOf } from "../../models/base-url.js";
import type { Chat } from "../../models/chat.js";
import { untilAborted } from "../../support/abort.js";
import { RecapkitError } from "../../support/errors.js";
import { flagOf } from "../../support/options/declare.js";
import { BatchLedger } from "../batch/batch-store.js";
import type { CallServices } from "../calls/model-call.js";
import { onlineServices } from "../calls/online-calls.js";
import { openChats } from "../calls/open-chats.js";
import { Sender } from "../calls/request-sender.js";
import type { QueueNote } from "../coordinator/recover-replies.js";
import type { JobOutline } from "../job.js";
import { QUEUE_NOTE } from "../queue/protocol.js";
import { type ByRole, mapperHere, mapRoles, type Role, type Run, type RunSettings, serversOf } from "../run.js";
import type { Reached } from "../servers/reply-provenance.js";
import type { Mapped } from "../state/store.js";
import { likelyCost, type Schedule } from "./unit-runner.js";

const KEPT_HERE = ["apiKey", "judgeKey", "embedderKey", "proxy", "cookies", "cookiesFromBrowser"];

export interface Scheduler {
  /** The job's hosted models, with what their servers say now. */
  reached: Reached[];
  start<Unit, Config, Result>(run: Run<Unit, Config, Result>): Promise<Schedule<Unit, Result>>;
}

/**
 * Decides where units are mapped: here, on workers or in batches. It refuses what cannot work, such as a missing key or a
 * Redis that is down, before the folder is touched.
 */
export async function chooseScheduler(job: JobOutline, settings: RunSettings): Promise<Scheduler> {
  const { queue, batch, workerTimeout } = settings;
  if (queue && batch)
    throw new RecapkitError("bad_option", "--batch cannot go with --queue. The provider does the work of a batch.");
  if (workerTimeout && !queue) throw new RecapkitError("bad_option", "--worker-timeout needs --queue.");
  if (queue) await requireQueueable(job, settings, queue);
  if (batch) (await import("../batch/batch-scheduler.js")).requireBatchable(job);
  const chats = queue ? {} : await openChats(serversOf(job, settings));

  const start: Scheduler["start"] = async (run) => {
    await collectFromRedis(run);
    const online = onlineByRole(run, chats);
    const ledger = new BatchLedger(run.folder.store);
    if (batch || !ledger.isEmpty) {
      const rounds = await (await import("../batch/batch-scheduler.js")).openRounds(run, ledger, online, chats);
      if (batch) return rounds.runAll();
      await rounds.collectEarlierBatches();
    }
    const mapper = queue
      ? await (await import("../coordinator/coordinator.js")).dispatch(run, queue)
      : mapperHere(run, online);
    return withinBudget(mapper, run);
  };
  return { reached: await reach(job, settings, chats), start };
}

async function reach(job: JobOutline, settings: RunSettings, opened: ByRole<Chat>): Promise<Reached[]> {
  const servers = serversOf(job, settings);
  // A coordinator may have no key, and need not ask unless the answer could stop it.
  const mayAsk = settings.queue && (job.isEvaluation || settings.overwrite);
  const chats: ByRole<Chat> = mayAsk ? await openChats(servers).catch(() => ({})) : opened;
  const hosted: [Role, string][] = [...new Set(job.models)].map((model) => ["asked", model]);
  if (job.subject && !job.subject.chat) hosted.push(["subject", job.subject.model]);
  const asked = hosted.map(async ([role, model]) => ({
    role,
    model,
    baseUrl: servers[role]?.baseUrl,
    server: await chats[role]?.server?.(model),
  }));
  return settings.signal ? untilAborted(Promise.all(asked), settings.signal) : Promise.all(asked);
}

/** A run on the same Redis takes them in by itself. */
async function collectFromRedis<Unit, Config, Result>(run: Run<Unit, Config, Result>): Promise<void> {
  const { store } = run.folder;
  const { queue } = run.settings;
  const note = store.get<QueueNote | null>("meta", QUEUE_NOTE);
  if (!note || (queue && (await import("../queue/redis.js")).shownUrl(queue) === note.url)) return;
  if (store.hasOpenCalls()) await (await import("../coordinator/recover-replies.js")).collectLeftovers(run, note);
  store.put("meta", QUEUE_NOTE, null);
}

async function requireQueueable(job: JobOutline, settings: RunSettings, queue: string): Promise<void> {
  // It refuses an address with a password, which would enter Redis.
  for (const server of Object.values(serversOf(job, settings))) baseUrlOf(server);
  await (await import("../queue/redis.js")).requireRedis(queue);
  const given = Object.entries({ ...job.subject, ...settings }).filter(
    ([name, value]) => value && KEPT_HERE.includes(name),
  );
  if (given.length > 0)
    settings.onNotice?.(`Workers do not get ${given.map(([name]) => flagOf(name)).join(" or ")}. Give each its own.`);
}

function onlineByRole<Unit, Config, Result>(run: Run<Unit, Config, Result>, chats: ByRole<Chat>): ByRole<CallServices> {
  const { job, settings, folder, stopper, budget, pins, price, notice, warn } = run;
  const servers = serversOf(job, settings);
  return mapRoles(chats, (chat, role) => {
    const sender = new Sender(chat, servers[role] ?? settings, stopper.signals, notice);
    return onlineServices({
      sender,
      cache: folder.store,
      budget,
      price,
      notice: warn,
      redraws: pins.redraws(role),
      admit: (server) => pins.admit(role, server),
    });
  });
}

function withinBudget<Unit, Config, Result>(
  schedule: Schedule<Unit, Result>,
  { job, settings, budget, price }: Run<Unit, Config, Result>,
): Schedule<Unit, Result> {
  if (settings.maxCost === undefined) return schedule;
  // Twice the estimate, since units that all run over it would all be left unfinished.
  const map = (unit: Unit): Promise<Mapped<Result>> =>
    budget.holding(2 * likelyCost(job, unit, price), () => schedule.map(unit));
  return { ...schedule, map };
}
