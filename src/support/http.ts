import { type Dispatcher, EnvHttpProxyAgent, interceptors, request, fetch as undiciFetch } from "undici";

/** Secret headers, such as an API key, and the only origin that may receive them. */
export interface Credentials {
  origin: string;
  headers: Record<string, string>;
}

/** Adds the credentials as each request is sent, after any redirect, so that a redirect cannot leak them. */
function createAgent(idleMs: number, credentials: Credentials | undefined): Dispatcher {
  const agent = new EnvHttpProxyAgent({ headersTimeout: idleMs, bodyTimeout: idleMs });
  if (!credentials) return agent;
  return agent.compose((dispatch) => (options, handler) => {
    if (new URL(options.origin ?? "").origin !== credentials.origin) return dispatch(options, handler);
    // After a redirect, undici gives the headers as a flat list of names and values.
    const headers = Array.isArray(options.headers)
      ? [...options.headers, ...Object.entries(credentials.headers).flat()]
      : { ...options.headers, ...credentials.headers };
    return dispatch({ ...options, headers }, handler);
  });
}

/**
 * A `fetch` that honours HTTPS_PROXY and NO_PROXY, which Node's own does not. It gives up after `idleMs` of
 * silence; Node's gives up after five minutes whatever the caller asks, which a long model reply can exceed.
 */
export function createFetch(idleMs: number, credentials?: Credentials): typeof fetch {
  const dispatcher = createAgent(idleMs, credentials);
  const send = undiciFetch as unknown as (url: unknown, init: object) => Promise<Response>;
  return (url, init) => send(url, { ...init, dispatcher });
}

export type Post = (body: string, signal: AbortSignal) => Promise<{ status: number; headers: Headers; text: string }>;

/** A POST-only `createFetch` for high request rates. It avoids web streams, which take most of a fetch's CPU time. */
export function createPost(
  url: string,
  headers: Record<string, string>,
  idleMs: number,
  credentials?: Credentials,
): Post {
  const dispatcher = createAgent(idleMs, credentials).compose(interceptors.redirect({ maxRedirections: 5 }));
  return async (body, signal) => {
    const reply = await request(url, { method: "POST", headers, body, signal, dispatcher });
    return {
      status: reply.statusCode,
      headers: new Headers(reply.headers as Record<string, string>),
      text: await reply.body.text(),
    };
  };
}

/** A reply's JSON, or undefined if it is something else. The caller checks its shape. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
