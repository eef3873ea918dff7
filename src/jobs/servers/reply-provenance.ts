import { resolveBaseUrl } from "../../models/base-url.js";
import { describeWeightsChange, normalizeAddress, type Server } from "../../models/server.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { UNATTRIBUTED_KEY } from "../state/state-schema.js";
import type { StateStore } from "../state/store.js";

/** Records which servers gave a folder's replies for one model. The field names are stored. */
interface ModelRecord {
  /** How many times the replies were discarded to be requested again. It is part of their cache keys. */
  redraws: number;
  /** The addresses that the job was given. A worker may have used another, for its own copy of the model. */
  addresses: string[];
  servers: Server[];
  hasReplies: boolean;
}

/** A hosted model that this run uses. */
export interface ModelEndpoint {
  /** `subject` for the model under test in an evaluation, or `asked` for a helper such as a judge. */
  role: string;
  model: string;
  baseUrl: string | undefined;
  /** What the server reports about itself. Absent if this process cannot query it. */
  server: Server | undefined;
}

interface ProvenanceRules {
  out: string;
  /** An evaluation accepts replies from one set of weights only. Other jobs accept any, and record each row's servers. */
  isEvaluation: boolean;
  /** The user's promise (`--same-model`) that a changed server still has the same weights. */
  sameModel?: boolean;
  overwrite: boolean;
  /** Whether the same command already finished in this folder, so `overwrite` can only be asking for new replies. */
  isRepeat: boolean;
  hasOtherSettings: boolean;
}

/** Where the store keeps the server that the last run rejected midway, since some name their weights only in a reply. */
const REFUSED_KEY = "refused server";

interface Refused {
  key: string;
  server: Server;
}

/** The key of a `ModelRecord` in the store's `meta` table. */
const recordKey = (role: string, model: string): string => `pin ${role} ${model}`;

/** Keeps a model's cached replies from being reused for another model of the same name, such as a later checkpoint. */
export class ReplyProvenance {
  private readonly records = new Map<string, ModelRecord>();
  /** The keys of models whose replies recapkit's first release cached, without recording their server. */
  private readonly unattributed = new Set<string>();
  readonly notices: string[] = [];

  /** Throws if an evaluation's server has changed. Nothing is stored until `save`. */
  constructor(
    private readonly store: StateStore,
    endpoints: ModelEndpoint[],
    private readonly rules: ProvenanceRules,
  ) {
    for (const endpoint of endpoints)
      this.records.set(recordKey(endpoint.role, endpoint.model), this.resolveRecord(endpoint));
  }

  save(): void {
    this.store.put("meta", REFUSED_KEY, null);
    for (const [key, record] of this.records) if (!this.unattributed.has(key)) this.store.put("meta", key, record);
  }

  cacheVersions(role: string): Record<string, number> {
    const prefix = recordKey(role, "");
    const own = [...this.records].filter(([key]) => key.startsWith(prefix));
    return Object.fromEntries(own.map(([key, { redraws }]) => [key.slice(prefix.length), redraws]));
  }

  /** Records a server, or throws if an evaluation must not use it. It runs for every call, since servers restart. */
  checkServer(role: string, server: Server): void {
    const { model } = server;
    const key = recordKey(role, model);
    const record = this.records.get(key);
    if (!record || record.servers.some((known) => shortHashOf(known) === shortHashOf(server))) return;
    const { isEvaluation, sameModel, hasOtherSettings } = this.rules;
    // If the settings have changed, new replies replace the unattributed ones rather than mix with them.
    const isUnknown = this.unattributed.has(key) && !hasOtherSettings;
    const difference = isUnknown ? "it does not record whose they are" : findWeightsDifference(record.servers, server);
    if (isEvaluation && difference && !sameModel) {
      this.store.put("meta", REFUSED_KEY, { key, server } satisfies Refused);
      throw this.refusal(model, difference);
    }
    record.servers.push(server);
    this.store.put("meta", key, record);
  }

  /** Compares a model's server with the stored record, and decides whether its replies are kept, invalidated or refused. */
  private resolveRecord({ role, model, baseUrl, server }: ModelEndpoint): ModelRecord {
    const { isEvaluation, sameModel, overwrite, isRepeat } = this.rules;
    const key = recordKey(role, model);
    const address = normalizeAddress(resolveBaseUrl({ baseUrl }));
    const before = this.store.get<ModelRecord>("meta", key);
    const fresh = { redraws: before?.redraws ?? 0, addresses: [address], servers: [], hasReplies: false };
    const storedServers = new Set(this.store.servers().map(shortHashOf));
    const hasReplies = before
      ? before.hasReplies || before.servers.some((known) => storedServers.has(shortHashOf(known)))
      : this.store.get<string[]>("meta", UNATTRIBUTED_KEY)?.includes(model);
    if (!hasReplies) return fresh;
    if (sameModel) return { ...fresh, servers: server ? [server] : [], hasReplies };

    const { addresses = [], servers = [] } = before ?? {};
    const earlier = addresses.find((other) => other !== address);
    const moved = earlier && `it was at ${earlier}, and is now at ${address}`;
    // Only servers at the job's own addresses are compared, since workers may have used others.
    const comparable = servers.filter((known) => addresses.includes(known.address));
    const changed = server && findWeightsDifference(comparable, server);
    const refused = this.store.get<Refused | null>("meta", REFUSED_KEY);
    const wasRefused =
      refused && (refused.key === key || !before) && !(server && describeWeightsChange(refused.server, server));
    // With `overwrite`, replies are invalidated if the weights have changed, or may have in a way that we cannot see.
    const mayBeOtherModel = moved || wasRefused || (isRepeat && (role === "subject" || !before));
    const shouldInvalidate = changed || (isEvaluation ? mayBeOtherModel : moved && isRepeat);
    if (overwrite && shouldInvalidate) {
      const invalidated = `The stored replies of ${model} are set aside, and drawn afresh.`;
      this.notices.push(`${invalidated} --same-model would keep them.`);
      return { ...fresh, redraws: fresh.redraws + 1 };
    }
    const difference = changed || moved;
    if (difference && isEvaluation) throw this.refusal(model, difference);
    const isCurrent = (known: Server): boolean =>
      known.address === address && !(server && describeWeightsChange(known, server));
    if (difference && !servers.some(isCurrent))
      this.notices.push(
        `${model} has another server: ${difference}. Its stored replies stay, and each row says whose it has.`,
      );
    if (!before && isEvaluation) this.unattributed.add(key);
    if (isEvaluation && role === "subject") {
      const remedy = overwrite ? "run the same command again once it has finished" : "add --overwrite";
      this.notices.push(`Stored responses of ${model} are used again where they apply. For new ones, ${remedy}.`);
    }
    return { ...fresh, addresses: [...new Set([...addresses, address])], servers, hasReplies };
  }

  private refusal(model: string, difference: string): RecapkitError {
    const cause = `${this.rules.out} holds replies of ${model} that may be another model's: ${difference}.`;
    const verb = this.rules.overwrite ? "run again with" : "add";
    const remedy = `Choose another --out, ${verb} --overwrite to draw them afresh, or add --same-model if the weights are the same.`;
    return new RecapkitError("other_server", `${cause}\n${remedy}`);
  }
}

function findWeightsDifference(known: Server[], server: Server): string | undefined {
  return known.map((each) => describeWeightsChange(each, server)).find(Boolean);
}
