/** The server and weights that gave a reply. Checkpoints are often served under one name, so the name is not enough. */
export interface Server {
  model: string;
  address: string;
  /** What the server reports about its weights, such as vLLM's `root`. It is empty if the server could not be asked. */
  weights: Record<string, string | number>;
  /** Our default request fields that the server refused, and that were therefore dropped. */
  refused_fields?: string[];
}

/** Describes the first difference between two reports of a server's weights, or returns undefined if they agree. */
export function describeWeightsChange({ weights: before }: Server, { weights: now }: Server): string | undefined {
  const name = Object.keys(before).find((key) => key in now && before[key] !== now[key]);
  return name && `its ${name} was "${before[name]}", and is now "${now[name]}"`;
}

/** Normalises a base URL, so that two spellings of one address compare equal. */
export function normalizeAddress(url: URL): string {
  return url.href.replace(/\/\/localhost(?=[:/])/, "//127.0.0.1").replace(/\/+$/, "");
}
