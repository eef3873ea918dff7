import { resolveBaseUrl } from "../../models/base-url.js";
import type { Chat } from "../../models/chat.js";
import type { Server } from "../../models/server.js";
import { untilAborted } from "../../support/abort.js";
import { RecapkitError } from "../../support/errors.js";
import { flagOf } from "../../support/options/declare.js";
import { BatchStore } from "../batch/batch-store.js";
import type { CallServices } from "../calls/model-call.js";
import { createOnlineServices } from "../calls/online-calls.js";
import { openChats } from "../calls/open-chats.js";
import { RequestSender } from "../calls/request-sender.js";
import type { LastQueue } from "../coordinator/recover-replies.js";
import type { JobOutline } from "../job.js";
import { LAST_QUEUE_KEY } from "../queue/protocol.js";
import {
  type ByRole,
  mapRoles,
  type Role,
  type Run,
  type RunContext,
  type RunSettings,
  settingsByRole,
} from "../run.js";
import type { ModelEndpoint } from "../servers/reply-provenance.js";
import { openLocalMapper } from "./local-mapper.js";
import { estimateUnitCost, type Schedule } from "./unit-runner.js";

/** Options that hold secrets, and so are never sent to workers. */
const SECRET_OPTIONS = ["apiKey", "judgeKey", "embedderKey", "classifierKey", "proxy", "cookies", "cookiesFromBrowser"];

interface Scheduler {
  /** The job's hosted models, with what their servers report about them now. */
  endpoints: ModelEndpoint[];
  start<Unit, Config, Result>(run: Run<Unit, Config, Result>): Promise<Schedule<Unit, Result>>;
}

/**
 * Decides where a job's units (one per input row) are run: in this process, on workers or through the Batch API. A setup
 * that cannot work, such as a missing key or an unreachable Redis, is refused here, before the output folder is touched.
 */
export async function chooseScheduler(job: JobOutline, settings: RunSettings): Promise<Scheduler> {
  const { queue, batch, workerTimeout } = settings;
  if (queue && batch)
    throw new RecapkitError("bad_option", "--batch cannot go with --queue. The provider does the work of a batch.");
  if (workerTimeout && !queue) throw new RecapkitError("bad_option", "--worker-timeout needs --queue.");
  if (queue) await requireQueueable(job, settings, queue);
  if (batch) (await import("../batch/batch-scheduler.js")).requireBatchable(job);
  const chats = queue ? {} : await openChats(settingsByRole(job, settings));

  const start: Scheduler["start"] = async (run) => {
    await recoverFromOtherRedis(run);
    const online = createServicesByRole(run, chats);
    if (batch || !new BatchStore(run.folder.store).isEmpty) {
      const { openBatchScheduler } = await import("../batch/batch-scheduler.js");
      const batches = await openBatchScheduler(run, online, chats);
      if (batch) return batches.runAllRounds();
      await batches.collectEarlierBatches();
    }
    const mapper = queue
      ? await (await import("../coordinator/coordinator.js")).startCoordinator(run, queue)
      : openLocalMapper(run, online);
    return withBudget(mapper, run);
  };
  return { endpoints: await queryEndpoints(job, settings, chats), start };
}

async function queryEndpoints(job: JobOutline, settings: RunSettings, opened: ByRole<Chat>): Promise<ModelEndpoint[]> {
  const servers = settingsByRole(job, settings);
  // With `--queue` only the workers may have API keys, so the servers are asked which weights they hold only where a
  // change would stop the run or discard its stored replies.
  const shouldQuery = settings.queue && (job.isEvaluation || settings.overwrite);
  const chats: ByRole<Chat> = shouldQuery ? await openChats(servers).catch(() => ({})) : opened;
  // The role "asked" is the server of helper models, such as a judge, and "subject" that of the model under test.
  const hosted: [Role, string][] = [...new Set(job.models)].map((model) => ["asked", model]);
  if (job.subject && !job.subject.chat) hosted.push(["subject", job.subject.model]);
  const pending = hosted.map(async ([role, model]) => ({
    role,
    model,
    baseUrl: servers[role]?.baseUrl,
    server: await chats[role]?.server?.(model),
  }));
  return settings.signal ? untilAborted(Promise.all(pending), settings.signal) : Promise.all(pending);
}

/** Recovers the replies that the last run left in a Redis, unless this run uses that Redis and so reads them anyway. */
async function recoverFromOtherRedis(run: RunContext): Promise<void> {
  const { store } = run.folder;
  const { queue } = run.settings;
  const lastQueue = store.get<LastQueue | null>("meta", LAST_QUEUE_KEY);
  if (!lastQueue || (queue && (await import("../queue/redis.js")).displayUrl(queue) === lastQueue.url)) return;
  if (store.hasOpenCalls()) await (await import("../coordinator/recover-replies.js")).recoverReplies(run, lastQueue);
  store.put("meta", LAST_QUEUE_KEY, null);
}

async function requireQueueable(job: JobOutline, settings: RunSettings, queue: string): Promise<void> {
  // `resolveBaseUrl` throws for an address that holds a password, which must not be written to Redis.
  for (const server of Object.values(settingsByRole(job, settings))) resolveBaseUrl(server);
  await (await import("../queue/redis.js")).requireRedis(queue);
  const given = Object.entries({ ...job.subject, ...settings });
  const secrets = given.filter(([name, value]) => value && SECRET_OPTIONS.includes(name)).map(([name]) => flagOf(name));
  if (secrets.length > 0) settings.onNotice?.(`Workers do not get ${secrets.join(" or ")}. Give each its own.`);
}

function createServicesByRole(run: RunContext, chats: ByRole<Chat>): ByRole<CallServices> {
  const { job, settings, folder, control, budget, provenance, price, notice, warn } = run;
  const servers = settingsByRole(job, settings);
  return mapRoles(chats, (chat, role) => {
    const sender = new RequestSender(chat, servers[role] ?? settings, control.signals, notice);
    const checkServer = (server: Server): void => provenance.checkServer(role, server);
    const cacheVersions = provenance.cacheVersions(role);
    return createOnlineServices({ sender, cache: folder.store, budget, price, warn, cacheVersions, checkServer });
  });
}

function withBudget<Unit, Config, Result>(
  schedule: Schedule<Unit, Result>,
  { job, settings, budget, price }: Run<Unit, Config, Result>,
): Schedule<Unit, Result> {
  if (settings.maxCost === undefined) return schedule;
  // Reserve twice the estimate. If all running units overran their estimates, the money would finish none of them.
  const map: typeof schedule.map = (unit) =>
    budget.reserveForUnit(2 * estimateUnitCost(job, unit, price), () => schedule.map(unit));
  return { ...schedule, map };
}
