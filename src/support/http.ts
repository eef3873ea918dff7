import { EnvHttpProxyAgent, fetch as undiciFetch } from "undici";

/**
 * A `fetch` that honours HTTPS_PROXY and NO_PROXY, which Node's own does not. It gives up after `idleMs` of
 * silence; Node's gives up after five minutes whatever the caller asks, which a long model reply can exceed.
 */
export function createFetch(idleMs: number): typeof fetch {
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: idleMs, bodyTimeout: idleMs });
  const send = undiciFetch as unknown as (url: unknown, init: object) => Promise<Response>;
  return (url, init) => send(url, { ...init, dispatcher });
}
