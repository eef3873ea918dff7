type Servers = Partial<Record<"model" | "baseUrl" | "apiKey" | "judgeUrl" | "judgeKey", string>>;

/** The key of one server is not sent to another. With no model, the judge's server is the only one. */
export function judgeKeyOf({ model, baseUrl, apiKey, judgeUrl = baseUrl, judgeKey }: Servers): string | undefined {
  return judgeKey || process.env.RECAPKIT_JUDGE_KEY || (judgeUrl === baseUrl || !model ? apiKey : undefined);
}
