import OpenAI from "openai";
import { RecapkitError } from "../support/errors.js";
import { createFetch, createPost, type Post } from "../support/http.js";
import { VERSION } from "../support/package.js";
import { resolveBaseUrl } from "./base-url.js";
import { createKeyResolver, type KeyResolver } from "./keys.js";

export interface Endpoint {
  baseUrl?: string;
  apiKey?: string;
  /** Replaces `apiKey` for a server other than the main one, such as the judge's. */
  keys?: KeyResolver;
  timeoutMs: number;
}

export interface Connection {
  client: OpenAI;
  /** Returns a function that posts JSON to one route, with less overhead than `client`. */
  createJsonPost(route: string): Post;
  origin: string;
  isOpenAi: boolean;
  /** Removes the API key from text that the server sent. */
  redact: (text: string) => string;
  /** The advice to show if the server refuses the key. */
  keyRemedy: string;
}

const HEADERS = { accept: "application/json", "user-agent": `recapkit/${VERSION}` };

/** Creates a client for an OpenAI-compatible server. It never retries, and sends the key only to that origin. */
export function connect({ timeoutMs, ...endpoint }: Endpoint): Connection {
  const url = resolveBaseUrl(endpoint);
  const { key, account, remedy } = (endpoint.keys ?? createKeyResolver("model", endpoint))(url);
  const { origin, hostname } = url;
  const isOpenAi = hostname === "api.openai.com";
  if (isOpenAi && !key) {
    const forModel =
      "--model needs an API key. Set OPENAI_API_KEY, or give --base-url for a server of your own. With no --model, no key is needed.";
    throw new RecapkitError("bad_key", endpoint.keys ? `${origin} needs an API key. ${remedy}` : forModel);
  }
  if (key && /[^\x21-\x7e]/.test(key))
    throw new RecapkitError("bad_key", "The API key holds a space or a non-ASCII character.");
  const credentials = { origin, headers: { authorization: `Bearer ${key ?? "none"}`, ...account } };
  const send = createFetch(timeoutMs, credentials);
  const client = new OpenAI({
    baseURL: url.href,
    apiKey: "none",
    maxRetries: 0,
    timeout: timeoutMs,
    // The SDK reads keys and headers from the environment and would send them anywhere, so its headers are replaced.
    fetch: (target, init) => {
      const type = new Headers(init?.headers).get("content-type");
      return send(target, { ...init, headers: { ...HEADERS, ...(type && { "content-type": type }) } });
    },
    logLevel: "off",
  });
  const jsonHeaders = { ...HEADERS, "content-type": "application/json" };
  const createJsonPost = (route: string): Post =>
    createPost(url.href.replace(/\/$/, "") + route, jsonHeaders, timeoutMs, credentials);
  // A key that is a plain word, such as "EMPTY" or "ollama", is a placeholder, and replacing it would garble replies.
  const redact = (text: string): string =>
    key && key.length > 5 && !/^[A-Za-z]{1,15}$/.test(key) ? text.replaceAll(key, "[key]") : text;
  return { client, createJsonPost, origin, isOpenAi, redact, keyRemedy: remedy };
}
