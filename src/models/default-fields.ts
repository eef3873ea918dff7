import type { CallError, ChatRequest } from "./chat.js";

/** Request fields that OpenAI's API lacks. If a server refuses a field without naming it, these are dropped. */
const NONSTANDARD_FIELDS = ["top_k", "skip_special_tokens"];

/** Finds the default request fields that a server's error rejects. Fields that the user set are never returned. */
export function refusedDefaults(
  { kind, message }: Pick<CallError, "kind" | "message">,
  request: ChatRequest,
): string[] {
  if (kind !== "bad_field" && kind !== "rejected") return [];
  const defaults = request.defaults ?? [];
  const isNamed = (name: string): boolean =>
    new RegExp(`(?<![a-z])${name.replace(/\W/g, "").replaceAll("_", "[_ -]?")}(?![a-z])`, "i").test(message);
  // Fields are dropped one at a time, last first: Anthropic refuses top_p only together with temperature.
  const named = defaults.findLast(isNamed);
  if (named) return [named];
  const namesUserField = Object.keys(request.extra).some(isNamed);
  return kind === "bad_field" && !namesUserField ? defaults.filter((name) => NONSTANDARD_FIELDS.includes(name)) : [];
}

/** Removes the named fields from a request, if they are our defaults. */
export function withoutFields(request: ChatRequest, names: readonly string[]): ChatRequest {
  const { extra, defaults = [] } = request;
  const dropped = defaults.filter((name) => names.includes(name));
  if (dropped.length === 0) return request;
  return {
    ...request,
    extra: Object.fromEntries(Object.entries(extra).filter(([name]) => !dropped.includes(name))),
    defaults: defaults.filter((name) => !dropped.includes(name)),
  };
}
