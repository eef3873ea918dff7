import type OpenAI from "openai";
import { APIConnectionTimeoutError, APIError } from "openai";
import { field } from "../datasets/rows.js";
import { normalizeAddress, type Server } from "./server.js";

const TIMEOUT_MS = 10_000;
/** Answers expire, because a LoRA adapter can be swapped with no restart, and so with no failed call to reveal it. */
const CACHE_TTL_MS = 60_000;

type Weights = Server["weights"];
type Get = (route: string) => Promise<unknown>;

/** The fields of a `/models` entry that identify weights. `created` does not: it is often the current time. */
const IDENTITY_FIELDS = ["id", "owned_by", "root", "parent", "digest", "revision", "meta.n_params", "meta.size"];

/** These servers report their weights only on a route of their own. The key is `owned_by`, and `library` is Ollama. */
const VENDOR_ROUTES: Record<string, (get: Get, id: unknown) => Promise<Weights>> = {
  llamacpp: async (get) => pick(await get("../props"), ["model_path"]),
  sglang: async (get) => pick(await get("../get_model_info"), ["model_path", "weight_version"]),
  library: async (get, id) => {
    const tag = listAt(await get("../api/tags"), "models").find((entry) => field(entry, "name") === id);
    return pick(tag, ["digest"]);
  },
};

/** Asks a server which weights it serves under a model name, and caches the answer until it may have changed. */
export class ServedWeightsLookup {
  private readonly known = new Map<string, { server: Promise<Server>; at: number }>();
  private readonly address: string;

  constructor(
    private readonly client: OpenAI,
    private readonly redact: (text: string) => string,
  ) {
    this.address = normalizeAddress(new URL(client.baseURL));
  }

  /** Never throws. If the server cannot be asked, `weights` is empty. */
  current(model: string): Promise<Server> {
    const known = this.known.get(model);
    if (known && performance.now() - known.at < CACHE_TTL_MS) return known.server;
    const server = this.fetchWeights(model).then((weights) => ({ model, address: this.address, weights }));
    this.known.set(model, { server, at: performance.now() });
    return server;
  }

  /** Clears the cache. Call it after a failed request, since the server may be restarting with other weights. */
  forget(): void {
    this.known.clear();
  }

  private async fetchWeights(model: string): Promise<Weights> {
    const get: Get = (route) =>
      this.client.get(new URL(route, this.client.baseURL.replace(/\/*$/, "/")).href, { timeout: TIMEOUT_MS });
    try {
      const cards = listAt(await get("models"), "data");
      // llama-server answers to any name.
      const card =
        cards.find((entry) => [model, `${model}:latest`].includes(field(entry, "id") as string)) ??
        (cards.length === 1 ? cards[0] : undefined);
      const weights = pick(card, IDENTITY_FIELDS);
      const vendorRoute = Object.hasOwn(VENDOR_ROUTES, weights.owned_by) ? VENDOR_ROUTES[weights.owned_by] : undefined;
      const more = await vendorRoute?.(get, weights.id).catch(() => undefined);
      return JSON.parse(this.redact(JSON.stringify({ ...weights, ...more })));
    } catch (error) {
      const isStarting = error instanceof APIError && (error.status === undefined || error.status === 503);
      if (isStarting && !(error instanceof APIConnectionTimeoutError)) this.known.delete(model);
      return {};
    }
  }
}

function listAt(reply: unknown, name: string): unknown[] {
  const list = field(reply, name);
  return Array.isArray(list) ? list : [];
}

function pick(source: unknown, paths: string[]): Weights {
  const found = paths.map((path) => [path.replace(/.*\./, ""), field(source, path)] as const);
  return Object.fromEntries(found.filter(([, value]) => ["string", "number"].includes(typeof value))) as Weights;
}
