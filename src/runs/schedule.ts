import { baseUrlOf } from "../models/base-url.js";
import type { Chat } from "../models/chat.js";
import { RecapkitError } from "../support/errors.js";
import { flagOf } from "../support/options.js";
import { BatchLedger } from "./batch/ledger.js";
import type { JobOutline } from "./job.js";
import { openChats } from "./open-chat.js";
import { type CallServices, onlineServices } from "./paid-call.js";
import { type ByRole, mapperHere, mapRoles, type Run, type RunSettings, serversOf } from "./run.js";
import { Sender } from "./sender.js";
import { likelyCost, type Schedule } from "./unit-runner.js";

const KEPT_HERE = ["apiKey", "judgeKey", "embedderKey", "proxy", "cookies", "cookiesFromBrowser"];

export type Scheduler = <Unit, Config, Result>(run: Run<Unit, Config, Result>) => Promise<Schedule<Unit, Result>>;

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
  if (batch) (await import("./batch/rounds.js")).requireBatchable(job);
  const chats = queue ? {} : await openChats(serversOf(job, settings));

  return async (run) => {
    const online = onlineByRole(run, chats);
    const ledger = new BatchLedger(run.folder.store);
    if (batch || !ledger.isEmpty) {
      const rounds = await (await import("./batch/rounds.js")).openRounds(run, ledger, online);
      if (batch) return rounds.runAll();
      await rounds.collectEarlierBatches();
    }
    const mapper = queue ? await (await import("./queue/dispatcher.js")).dispatch(run, queue) : mapperHere(run, online);
    return withinBudget(mapper, run);
  };
}

async function requireQueueable(job: JobOutline, settings: RunSettings, queue: string): Promise<void> {
  // It refuses an address with a password, which would enter Redis.
  for (const server of Object.values(serversOf(job, settings))) baseUrlOf(server);
  await (await import("./queue/redis.js")).requireRedis(queue);
  const given = Object.entries({ ...job.subject, ...settings }).filter(
    ([name, value]) => value && KEPT_HERE.includes(name),
  );
  if (given.length > 0)
    settings.onNotice?.(`Workers do not get ${given.map(([name]) => flagOf(name)).join(" or ")}. Give each its own.`);
}

function onlineByRole<Unit, Config, Result>(run: Run<Unit, Config, Result>, chats: ByRole<Chat>): ByRole<CallServices> {
  const { job, settings, folder, stopper, budget, price, notice, warn } = run;
  const servers = serversOf(job, settings);
  return mapRoles(chats, (chat, role) => {
    const sender = new Sender(chat, servers[role] ?? settings, stopper.signals, notice);
    return onlineServices({ sender, cache: folder.store, budget, price, notice: warn });
  });
}

function withinBudget<Unit, Config, Result>(
  schedule: Schedule<Unit, Result>,
  { job, budget, price }: Run<Unit, Config, Result>,
): Schedule<Unit, Result> {
  if (!budget) return schedule;
  // Twice the estimate, since units that all run over it would all be left unfinished.
  const map = (unit: Unit): Promise<Result> =>
    budget.holding("units", 2 * likelyCost(job, unit, price), () => schedule.map(unit));
  return { ...schedule, map };
}
