import { CallError, type ChatReply, type Usage } from "../../models/chat.js";
import type { BatchClient } from "../../models/openai-batch.js";
import { hashOf, shortHashOf } from "../../support/hash.js";
import type { ModelCaller } from "../calls/model-call.js";
import type { ModelSettings } from "../model-options.js";
import type { ByRole, Role } from "../run.js";
import type { StateStore } from "../state/store.js";

/** Finds a server with no Batch API: `subject` (the model under test, often self-hosted) or `asked` (such as its judge). */
export async function findDirectRole(
  servers: ByRole<ModelSettings>,
  clients: ByRole<BatchClient>,
  store: StateStore,
): Promise<Role | undefined> {
  if (!clients.asked || !clients.subject || servers.asked?.baseUrl === servers.subject?.baseUrl) return undefined;
  // The answer is stored, because a self-hosted server may be shut down once its part is done.
  const keyOf = (role: Role): string => `no_batch_api ${shortHashOf([role, servers[role]?.baseUrl])}`;
  for (const role of ["subject", "asked"] as const) {
    if (!store.get("meta", keyOf(role)) && (await clients[role]?.isOffered())) continue;
    store.put("meta", keyOf(role), true);
    return role;
  }
  return undefined;
}

/** Remembers failed calls, which would otherwise be paid for again each time that a finished batch reruns their row. */
export function withFailureCache(caller: ModelCaller): ModelCaller {
  const failures = new Map<string, CallError | [ChatReply, Usage]>();
  return async (call, parse) => {
    const id = hashOf([call.key, call.tries, call.request.maxTokens]);
    const earlier = failures.get(id);
    if (earlier instanceof CallError) throw earlier;
    if (earlier) return parse(...earlier);
    try {
      return await caller(call, (reply, usage) => {
        const parsed = parse(reply, usage);
        if (!parsed.toCache) failures.set(id, [reply, usage]);
        return parsed;
      });
    } catch (error) {
      if (error instanceof CallError) failures.set(id, error);
      throw error;
    }
  };
}
