import { baseUrlOf } from "../../models/base-url.js";
import { type KeyRole, type Keys, keysFor } from "../../models/keys.js";
import type { RunSpec } from "../queue/protocol.js";
import type { Task } from "../queue/task.js";
import { mapRoles } from "../run.js";
import type { WorkerSettings } from "./worker-task.js";

type Servers = Task<never, never, never>["servers"];

const TO_GIVE_KEY: Record<KeyRole, (url: string) => string> = {
  model: (url) => `--base-url ${url} and OPENAI_API_KEY`,
  judge: (url) => `--judge-url ${url} and RECAPKIT_JUDGE_KEY`,
  embedder: (url) => `--embedder-url ${url} and RECAPKIT_EMBEDDER_KEY`,
};

/** Only the worker's own settings say where its keys go, so an address that a job names can add nothing to that. */
export function workerKeys(role: KeyRole, own: WorkerSettings): Keys {
  const keys = keysFor(role, own);
  return (address) => {
    const access = keys(address);
    if (access.key) return access;
    const remedy = `A worker sends its keys only to the servers that it was started with, and to OpenAI. For this one, start it with ${TO_GIVE_KEY[role](address.href)}.`;
    return { ...access, remedy };
  };
}

/** The worker's address stands for the job's main server. A judge on another server keeps its own. */
export function ownServers({ servers }: RunSpec, own: WorkerSettings, keyRole: KeyRole): Servers {
  const main = servers.subject ?? servers.asked;
  return mapRoles(servers, (server, role) => {
    const isMain = server.baseUrl === main?.baseUrl && !(server === main && role === "asked" && "judgeUrl" in server);
    const baseUrl = own.baseUrl && isMain ? own.baseUrl : server.baseUrl;
    const keys = workerKeys(role === "asked" ? keyRole : "model", own);
    if (!("chatSettings" in server)) {
      const address = baseUrlOf({ baseUrl });
      const { key, remedy } = keys(address);
      if (!key && (own.apiKey || process.env.OPENAI_API_KEY))
        own.onNotice?.(`The job names ${address.origin}, which gets no key. ${remedy}`);
    }
    return { ...server, baseUrl, keys, workers: own.workers ?? server.workers };
  });
}
