import { EnvHttpProxyAgent, interceptors, request, fetch as undiciFetch } from "undici";

/**
 * A `fetch` that honours HTTPS_PROXY and NO_PROXY, which Node's own does not. It gives up after `idleMs` of
 * silence; Node's gives up after five minutes whatever the caller asks, which a long model reply can exceed.
 */
export function createFetch(idleMs: number): typeof fetch {
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: idleMs, bodyTimeout: idleMs });
  const send = undiciFetch as unknown as (url: unknown, init: object) => Promise<Response>;
  return (url, init) => send(url, { ...init, dispatcher });
}

export interface TextReply {
  status: number;
  headers: Headers;
  text: string;
}

export type Post = (body: string, signal: AbortSignal) => Promise<TextReply>;

/** As `createFetch`, for the calls that a job makes by the million. It skips the web streams, which are most of a call's CPU. */
export function createPost(url: string, headers: Record<string, string>, idleMs: number): Post {
  const agent = new EnvHttpProxyAgent({ headersTimeout: idleMs, bodyTimeout: idleMs });
  const dispatcher = agent.compose(interceptors.redirect({ maxRedirections: 5 }));
  return async (body, signal) => {
    const reply = await request(url, { method: "POST", headers, body, signal, dispatcher });
    return {
      status: reply.statusCode,
      headers: new Headers(reply.headers as Record<string, string>),
      text: await reply.body.text(),
    };
  };
}
