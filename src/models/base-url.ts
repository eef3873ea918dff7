import { RecapkitError } from "../support/errors.js";

export function defaultBaseUrl(): string {
  return process.env.OPENAI_BASE_URL?.trim() || "https://api.openai.com/v1";
}

/** Parses the model server's URL: the `baseUrl` option, else `OPENAI_BASE_URL`, else OpenAI's. */
export function resolveBaseUrl({ baseUrl }: { baseUrl?: string }): URL {
  const text = baseUrl || defaultBaseUrl();
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url;
  throw new RecapkitError(
    "bad_option",
    "A base URL (--base-url) must look like http://localhost:8080/v1, with no password or query.",
  );
}
