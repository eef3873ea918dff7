import { defaultBaseUrl } from "./base-url.js";

// The one place that reads keys for model servers, and decides which address gets which.

export type KeyRole = "model" | "judge" | "embedder" | "classifier";

/** The user's URLs and API keys. `baseUrl` and `apiKey` are the main server's. A URL may be a comma-separated list. */
export type KeySettings = Partial<Record<(typeof ROLES)[KeyRole]["url" | "key"], string>>;

/** The credentials to send to one server. */
interface ServerAccess {
  key: string | undefined;
  /** The headers for OpenAI's organisation and project. */
  account: Record<string, string>;
  /** The advice to show if the server refuses the key. */
  remedy: string;
}

export type KeyResolver = (address: URL) => ServerAccess;

const ROLES = {
  model: { url: "baseUrl", key: "apiKey", variable: "RECAPKIT_MODEL_KEY" },
  judge: { url: "judgeUrl", key: "judgeKey", variable: "RECAPKIT_JUDGE_KEY" },
  embedder: { url: "embedderUrl", key: "embedderKey", variable: "RECAPKIT_EMBEDDER_KEY" },
  classifier: { url: "classifierUrl", key: "classifierKey", variable: "RECAPKIT_CLASSIFIER_KEY" },
} as const;

const OPENAI = /^https:\/\/(?:\w+\.)?api\.openai\.com$/;

/**
 * Returns a function that picks the credentials for a URL. Each key goes only to the origin that it was given for, and
 * `OPENAI_API_KEY` only to the main server and to OpenAI. Any other origin gets no key.
 */
export function createKeyResolver(role: KeyRole, settings: KeySettings): KeyResolver {
  const urls = { ...settings, baseUrl: settings.baseUrl || defaultBaseUrl() };
  return ({ origin }) => {
    const isServerOf = (candidate: KeyRole): boolean => parseOrigins(urls[ROLES[candidate].url]).includes(origin);
    const keyOf = (candidate: KeyRole): string | undefined =>
      isServerOf(candidate) ? givenKey(candidate, settings) : undefined;
    const hasAccount = isServerOf("model") || OPENAI.test(origin);
    const { OPENAI_API_KEY, OPENAI_ORG_ID, OPENAI_PROJECT_ID } = hasAccount ? process.env : ({} as NodeJS.ProcessEnv);
    const account = { "openai-organization": OPENAI_ORG_ID?.trim(), "openai-project": OPENAI_PROJECT_ID?.trim() };
    return {
      key: keyOf(role) ?? keyOf("model") ?? (OPENAI_API_KEY?.trim() || undefined),
      account: Object.fromEntries(Object.entries(account).filter((entry): entry is [string, string] => !!entry[1])),
      remedy: remedyFor(keyOf(role) || !hasAccount ? role : "model", settings),
    };
  };
}

/** The key that the user gave for this role, by its option or its environment variable. */
export function givenKey(role: KeyRole, settings: KeySettings): string | undefined {
  return settings[ROLES[role].key]?.trim() || process.env[ROLES[role].variable]?.trim() || undefined;
}

/** The judge model's URL and keys. Without a URL of its own, the judge uses the main server. */
export function judgeServer(settings: KeySettings): { baseUrl: string | undefined; keys: KeyResolver } {
  const baseUrl = settings.judgeUrl ?? settings.baseUrl;
  return { baseUrl, keys: createKeyResolver("judge", { ...settings, judgeUrl: baseUrl ?? defaultBaseUrl() }) };
}

function parseOrigins(list = ""): string[] {
  return list.split(",").flatMap((url) => (URL.canParse(url.trim()) ? [new URL(url.trim()).origin] : []));
}

function remedyFor(role: KeyRole, settings: KeySettings): string {
  const { variable } = ROLES[role];
  if (role !== "model")
    return `Give this server's key as ${variable} or --${role}-key. OPENAI_API_KEY goes only to the main server, and to OpenAI.`;
  return `Set ${givenKey(role, settings) ? `--api-key or ${variable}` : "OPENAI_API_KEY"} to a key for this server.`;
}
