import { MAX_DEPTH, sanitizeJson } from "../datasets/sanitize-json.js";
import { messageOf } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import { HttpError } from "./errors.js";
import { SHARED_LIMITS } from "./limits.js";

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] = Buffer.from('"\\,[{]}');

/** Parses a JSON request body, and refuses one that is too deeply nested or has too many values. */
export function parseBody(bytes: Buffer): unknown {
  requireWithinLimits(bytes);
  try {
    const body: unknown = JSON.parse(new TextDecoder().decode(bytes));
    sanitizeJson(body);
    return body;
  } catch (error) {
    throw new HttpError(400, "bad_json", `The body is not JSON: ${excerpt(messageOf(error), 200)}`);
  }
}

/** Scans the raw bytes before parsing, since a body of tiny values takes twenty times its size in memory once parsed. */
function requireWithinLimits(bytes: Buffer): void {
  const tooMany = (limit: number, things: string): HttpError =>
    new HttpError(413, "too_large", `The body has over ${limit} ${things}. Send it in several requests.`);
  let [depth, values, listItems, isInListField] = [0, 0, 0, false];
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    const opens = byte === OPEN_LIST || byte === OPEN_OBJECT;
    if ((opens || byte === COMMA) && ++values > SHARED_LIMITS.bodyValues)
      throw tooMany(SHARED_LIMITS.bodyValues, "values");
    if ((opens || byte === QUOTE) && depth === 2 && isInListField && ++listItems > SHARED_LIMITS.listItems)
      throw tooMany(SHARED_LIMITS.listItems, "items in one list");
    if (byte === QUOTE) index = findEndOfString(bytes, index);
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (opens && ++depth === 2) [listItems, isInListField] = [0, byte === OPEN_LIST];
    if (depth > MAX_DEPTH)
      throw new HttpError(400, "bad_json", `The body is nested more than ${MAX_DEPTH} levels deep.`);
  }
}

function findEndOfString(bytes: Buffer, start: number): number {
  let index = start + 1;
  while (index < bytes.length && bytes[index] !== QUOTE) index += bytes[index] === BACKSLASH ? 2 : 1;
  return index;
}
