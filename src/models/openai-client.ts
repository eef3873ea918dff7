import OpenAI, { APIError } from "openai";
import { field } from "../datasets/rows.js";
import { RecapkitError } from "../support/errors.js";
import { createFetch, createPost, type Post } from "../support/http.js";
import { VERSION } from "../support/package.js";
import { baseUrlOf } from "./base-url.js";

export interface Endpoint {
  baseUrl?: string;
  apiKey?: string;
  timeoutMs: number;
}

export interface Connection {
  client: OpenAI;
  origin: string;
  isOpenAi: boolean;
  /** Takes the key out of the server's words. */
  redact: (text: string) => string;
}

/** A client that makes single attempts. */
export function connect({ timeoutMs, ...endpoint }: Endpoint): Connection {
  const url = baseUrlOf(endpoint);
  const apiKey = (endpoint.apiKey || process.env.OPENAI_API_KEY)?.trim();
  const { origin, hostname } = url;
  const isOpenAi = hostname === "api.openai.com";
  if (isOpenAi && !apiKey) {
    const remedy =
      "Set OPENAI_API_KEY, or give --base-url for a server of your own. With no --model, no key is needed.";
    throw new RecapkitError("bad_key", `--model needs an API key. ${remedy}`);
  }
  if (apiKey && /[^\x21-\x7e]/.test(apiKey))
    throw new RecapkitError("bad_key", "The API key holds a space or a non-ASCII character.");
  const client = new OpenAI({
    baseURL: url.href,
    apiKey: apiKey || "none",
    maxRetries: 0,
    timeout: timeoutMs,
    fetch: createFetch(timeoutMs),
    logLevel: "off",
  });
  // A key that is a plain word, such as "EMPTY" or "ollama", is a placeholder, and replacing it would garble replies.
  const redact = (text: string): string =>
    apiKey && apiKey.length > 5 && !/^[A-Za-z]{1,15}$/.test(apiKey) ? text.replaceAll(apiKey, "[key]") : text;
  return { client, origin, isOpenAi, redact };
}

/** Posts JSON to one route with the client's address and credentials. */
export function poster({ baseURL, apiKey, organization, project, timeout }: OpenAI, route: string): Post {
  const headers = {
    ...{ "content-type": "application/json", accept: "application/json", "user-agent": `recapkit/${VERSION}` },
    authorization: `Bearer ${apiKey}`,
    ...(organization && { "openai-organization": organization }),
    ...(project && { "openai-project": project }),
  };
  return createPost(baseURL.replace(/\/$/, "") + route, headers, timeout);
}

/** Who the server says owns its models, such as `vllm` or `llamacpp`: "" if it does not say, undefined if it is not there. */
export async function serverOwner(endpoint: Endpoint, signal?: AbortSignal): Promise<string | undefined> {
  const { client } = connect(endpoint);
  try {
    return String(field(await client.get("/models", { signal }), "data.0.owned_by") ?? "");
  } catch (error) {
    signal?.throwIfAborted();
    return error instanceof APIError && error.status !== undefined && error.status < 500 ? "" : undefined;
  }
}
