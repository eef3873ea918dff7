import { MAX_DEPTH, tamed } from "../datasets/tame-json.js";
import { messageOf } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import { HttpError } from "./errors.js";
import { SHARED_LIMITS } from "./limits.js";

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] = Buffer.from('"\\,[{]}');

export function parseBody(bytes: Buffer): unknown {
  requireFewValues(bytes);
  try {
    const body: unknown = JSON.parse(new TextDecoder().decode(bytes));
    tamed(body);
    return body;
  } catch (error) {
    throw new HttpError(400, "bad_json", `The body is not JSON: ${excerpt(messageOf(error), 200)}`);
  }
}

/** Counts before parsing, since a body of tiny values takes twenty times its size once parsed. */
function requireFewValues(bytes: Buffer): void {
  const tooMany = (limit: number, things: string): HttpError =>
    new HttpError(413, "too_large", `The body has over ${limit} ${things}. Send it in several requests.`);
  let [depth, values, items, isInList] = [0, 0, 0, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    const opens = byte === OPEN_LIST || byte === OPEN_OBJECT;
    if ((opens || byte === COMMA) && ++values > SHARED_LIMITS.bodyValues)
      throw tooMany(SHARED_LIMITS.bodyValues, "values");
    if ((opens || byte === QUOTE) && depth === 2 && isInList && ++items > SHARED_LIMITS.listItems)
      throw tooMany(SHARED_LIMITS.listItems, "items in one list");
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (opens && ++depth === 2) [items, isInList] = [0, byte === OPEN_LIST];
    if (depth > MAX_DEPTH)
      throw new HttpError(400, "bad_json", `The body is nested more than ${MAX_DEPTH} levels deep.`);
  }
}

function endOfString(bytes: Buffer, start: number): number {
  let at = start + 1;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at;
}
