import { baseUrlOf } from "../../models/base-url.js";
import { addressOf, type Server, weightsDiffer } from "../../models/server.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { UNATTRIBUTED } from "../state/state-schema.js";
import type { Store } from "../state/store.js";

/** Whose replies a folder holds for one model. */
interface Pin {
  /** How often they have been set aside. */
  redraws: number;
  /** The job's own, which a worker may have replaced with that of its copy. */
  addresses: string[];
  servers: Server[];
  hasReplies: boolean;
}

/** A model as a run reaches it. */
export interface Reached {
  role: string;
  model: string;
  baseUrl: string | undefined;
  /** Absent where this process cannot ask. */
  server: Server | undefined;
}

export interface PinRules {
  out: string;
  /** An evaluation takes one model's replies only. A build takes any, and says whose made each row. */
  isEvaluation: boolean;
  sameModel: boolean;
  overwrite: boolean;
  /** Whether this command has already run to its end here, so that `overwrite` can only be meant for the replies. */
  isRepeat: boolean;
  hasOtherSettings: boolean;
}

/** The key in `meta` of the `Refused` that stopped the last run, since some servers name their weights only in a reply. */
const REFUSED = "refused server";

interface Refused {
  key: string;
  server: Server;
}

const pinKey = (role: string, model: string): string => `pin ${role} ${model}`;

/** Keeps the replies of one model from being taken for those of another with the same name. */
export class ServerPins {
  private readonly pins = new Map<string, Pin>();
  /** Pins whose replies came from a server that nobody recorded. */
  private readonly unattributed = new Set<string>();
  readonly notices: string[] = [];

  /** Throws for an evaluation whose server is another. Nothing is stored until `save`. */
  constructor(
    private readonly store: Store,
    reached: Reached[],
    private readonly rules: PinRules,
  ) {
    for (const one of reached) this.pins.set(pinKey(one.role, one.model), this.pinFor(one));
  }

  save(): void {
    this.store.put("meta", REFUSED, null);
    for (const [key, pin] of this.pins) if (!this.unattributed.has(key)) this.store.put("meta", key, pin);
  }

  redraws(role: string): Record<string, number> {
    const prefix = pinKey(role, "");
    const own = [...this.pins].filter(([key]) => key.startsWith(prefix));
    return Object.fromEntries(own.map(([key, { redraws }]) => [key.slice(prefix.length), redraws]));
  }

  /** For each call, since a server can restart with other weights while a job runs. */
  admit(role: string, server: Server): void {
    const { model } = server;
    const key = pinKey(role, model);
    const pin = this.pins.get(key);
    if (!pin || pin.servers.some((known) => shortHashOf(known) === shortHashOf(server))) return;
    const { isEvaluation, sameModel, hasOtherSettings } = this.rules;
    // Where other settings call for new replies, these replace the stored ones, and do not join them.
    const isUnknown = this.unattributed.has(key) && !hasOtherSettings;
    const difference = isUnknown ? "it does not record whose they are" : differenceOf(pin.servers, server);
    if (isEvaluation && difference && !sameModel) {
      this.store.put("meta", REFUSED, { key, server } satisfies Refused);
      throw this.refusal(model, difference);
    }
    pin.servers.push(server);
    this.store.put("meta", key, pin);
  }

  private pinFor({ role, model, baseUrl, server }: Reached): Pin {
    const { isEvaluation, sameModel, overwrite, isRepeat } = this.rules;
    const key = pinKey(role, model);
    const address = addressOf(baseUrlOf({ baseUrl }));
    const before = this.store.get<Pin>("meta", key);
    const fresh = { redraws: before?.redraws ?? 0, addresses: [address], servers: [], hasReplies: false };
    const kept = new Set(this.store.servers().map(shortHashOf));
    const hasReplies = before
      ? before.hasReplies || before.servers.some((known) => kept.has(shortHashOf(known)))
      : this.store.get<string[]>("meta", UNATTRIBUTED)?.includes(model);
    if (!hasReplies) return fresh;
    if (sameModel) return { ...fresh, servers: server ? [server] : [], hasReplies };

    const { addresses = [], servers = [] } = before ?? {};
    const earlier = addresses.find((other) => other !== address);
    const moved = earlier && `it was at ${earlier}, and is now at ${address}`;
    // With workers, the server at the job's address may never have been one of those that answered.
    const comparable = servers.filter((known) => addresses.includes(known.address));
    const changed = server && differenceOf(comparable, server);
    const refused = this.store.get<Refused | null>("meta", REFUSED);
    const wasRefused =
      refused && (refused.key === key || !before) && !(server && weightsDiffer(refused.server, server));
    const mayBeOther = moved || wasRefused || (isRepeat && (role === "subject" || !before));
    const isRedrawn = changed || (isEvaluation ? mayBeOther : moved && isRepeat);
    if (overwrite && isRedrawn) {
      this.notices.push(
        `The stored replies of ${model} are set aside, and drawn afresh. --same-model would keep them.`,
      );
      return { ...fresh, redraws: fresh.redraws + 1 };
    }
    const difference = changed || moved;
    if (difference && isEvaluation) throw this.refusal(model, difference);
    if (difference && !servers.some((known) => known.address === address && !(server && weightsDiffer(known, server))))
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
    const afresh = this.rules.overwrite ? "run again with" : "add";
    const remedy = `Choose another --out, ${afresh} --overwrite to draw them afresh, or add --same-model if the weights are the same.`;
    return new RecapkitError("other_server", `${cause}\n${remedy}`);
  }
}

function differenceOf(known: Server[], server: Server): string | undefined {
  return known.map((one) => weightsDiffer(one, server)).find(Boolean);
}
