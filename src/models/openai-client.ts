import OpenAI from "openai";
import { RecapkitError } from "../support/errors.js";
import { createFetch } from "../support/http.js";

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
  const baseURL = endpoint.baseUrl || process.env.OPENAI_BASE_URL?.trim() || "https://api.openai.com/v1";
  const apiKey = (endpoint.apiKey || process.env.OPENAI_API_KEY)?.trim();
  const { origin, hostname } = checkedUrl(baseURL);
  const isOpenAi = hostname === "api.openai.com";
  if (isOpenAi && !apiKey) {
    const remedy =
      "Set OPENAI_API_KEY, or give --base-url for a server of your own. With no --model, no key is needed.";
    throw new RecapkitError("bad_key", `--model needs an API key. ${remedy}`);
  }
  if (apiKey && /[^\x21-\x7e]/.test(apiKey))
    throw new RecapkitError("bad_key", "The API key holds a space or a non-ASCII character.");
  const client = new OpenAI({
    baseURL,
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

function checkedUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url;
  throw new RecapkitError(
    "bad_option",
    "A base URL (--base-url) must look like http://localhost:8080/v1, with no password or query.",
  );
}
