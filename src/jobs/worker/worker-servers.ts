import { resolveBaseUrl } from "../../models/base-url.js";
import { createKeyResolver, type KeyResolver, type KeyRole } from "../../models/keys.js";
import type { RunSpec } from "../queue/protocol.js";
import { mapRoles } from "../run.js";
import type { WorkerSettings } from "./worker-task.js";

const FLAGS_TO_SUGGEST: Record<KeyRole, (url: string) => string> = {
  model: (url) => `--base-url ${url} and OPENAI_API_KEY`,
  judge: (url) => `--judge-url ${url} and RECAPKIT_JUDGE_KEY`,
  embedder: (url) => `--embedder-url ${url} and RECAPKIT_EMBEDDER_KEY`,
  classifier: (url) => `--classifier-url ${url} and RECAPKIT_CLASSIFIER_KEY`,
};

/** Chooses API keys by the worker's own settings alone, so that a job cannot direct a key to an address of its choice. */
export function workerKeys(role: KeyRole, worker: WorkerSettings): KeyResolver {
  const keys = createKeyResolver(role, worker);
  return (address) => {
    const access = keys(address);
    if (access.key) return access;
    const remedy = `A worker sends its keys only to the servers that it was started with, and to OpenAI. For this one, start it with ${FLAGS_TO_SUGGEST[role](address.href)}.`;
    return { ...access, remedy };
  };
}

/** Applies the worker's keys and `--base-url`, which replaces the job's main server but not a separate judge's. */
export function resolveWorkerServers({ servers }: RunSpec, worker: WorkerSettings, keyRole: KeyRole) {
  // `subject` serves the model under test in an evaluation, and `asked` the job's other models, such as a judge.
  const main = servers.subject ?? servers.asked;
  return mapRoles(servers, (server, role) => {
    const isMain = server.baseUrl === main?.baseUrl && !(server === main && role === "asked" && "judgeUrl" in server);
    const baseUrl = worker.baseUrl && isMain ? worker.baseUrl : server.baseUrl;
    const keys = workerKeys(role === "asked" ? keyRole : "model", worker);
    // Only a local model file has `chatSettings`, and it needs no key.
    if (!("chatSettings" in server)) {
      const address = resolveBaseUrl({ baseUrl });
      const { key, remedy } = keys(address);
      if (!key && (worker.apiKey || process.env.OPENAI_API_KEY))
        worker.onNotice?.(`The job names ${address.origin}, which gets no key. ${remedy}`);
    }
    return { ...server, baseUrl, keys, workers: worker.workers ?? server.workers };
  });
}
