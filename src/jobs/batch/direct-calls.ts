import { CallError, type ChatReply, type Usage } from "../../models/chat.js";
import type { BatchClient } from "../../models/openai-batch.js";
import { hashOf, shortHashOf } from "../../support/hash.js";
import type { Caller } from "../calls/model-call.js";
import type { ModelSettings } from "../model-options.js";
import type { ByRole, Role } from "../run.js";
import type { Store } from "../state/store.js";

/** A model under test is often on a server of one's own, with no Batch API, and only its judge is hosted. */
export async function findDirectRole(
  servers: ByRole<ModelSettings>,
  clients: ByRole<BatchClient>,
  store: Store,
): Promise<Role | undefined> {
  if (!clients.asked || !clients.subject || servers.asked?.baseUrl === servers.subject?.baseUrl) return undefined;
  const roles = ["subject", "asked"] as const;
  // It is stored, since such a server is shut down once its work is done.
  const keyOf = (role: Role): string => `no_batch_api ${shortHashOf([role, servers[role]?.baseUrl])}`;
  for (const role of roles) {
    if (!store.get("meta", keyOf(role)) && (await clients[role]?.isOffered())) continue;
    store.put("meta", keyOf(role), true);
    return role;
  }
  return undefined;
}

/** Every round goes through a unit's calls again. One that has failed fails the same way, and is not paid for again. */
export function rememberingFailures(call: Caller): Caller {
  const failures = new Map<string, CallError | [ChatReply, Usage]>();
  return async (asked, read) => {
    const name = hashOf([asked.key, asked.tries, asked.request.maxTokens]);
    const earlier = failures.get(name);
    if (earlier instanceof CallError) throw earlier;
    if (earlier) return read(...earlier);
    try {
      return await call(asked, (reply, usage) => {
        const reading = read(reply, usage);
        if (!reading.kept) failures.set(name, [reply, usage]);
        return reading;
      });
    } catch (error) {
      if (error instanceof CallError) failures.set(name, error);
      throw error;
    }
  };
}
