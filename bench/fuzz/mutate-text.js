// Random edits of a text. Bytes are mutated as Latin-1 text.
const COMMON = [
  ..." \n\t\r\0.,:;!?-_*#`'\"\\/|=$^&%+<>()[]{}0 1 9 a A é中。，\u00a0\u2028\ufeff\u0301\ufdfa\u0130😀",
  ...["\ud83d", "\ude00", "\r\n", "\n\n", ". ", "-1", "1e999", "99999999999999999999", "\xff\xff\xff\x7f"],
  ...["__proto__", "constructor", "toString", "NaN", "null"],
];
const PAIRS = ["()", "[]", "{}", "<>", '""', ["\\frac{1}{", "}"], ["\\boxed{", "}"], ['{"a":', "}"], ["\\sqrt{", "}"]];
const LONG_SHARE = 0.08;

export function mutatedText(base, parser, isLong = parser.random.chance(LONG_SHARE)) {
  const { random, longest } = parser;
  if (parser.keepsLength && random.chance(0.8)) return overwritten(base, parser);
  let text = base;
  for (let edits = random.size(isLong ? 3 : 12); edits > 0; edits--) text = edited(text, parser);
  return (isLong ? stretched(text, parser) : text).slice(0, longest);
}

/** In a format of offsets, an insertion breaks all that follows it. */
function overwritten(text, parser) {
  const { random } = parser;
  const bytes = Buffer.from(text, "latin1");
  for (let edits = random.size(6); edits > 0; edits--) {
    const piece = random.chance(0.5) ? tokenOf(parser) : String.fromCharCode(random.below(256));
    bytes.write(piece, random.below(bytes.length), "latin1");
  }
  return bytes.toString("latin1");
}

function sliceOf(text, random, most) {
  const from = random.below(text.length);
  return text.slice(from, from + random.size(most));
}

function tokenOf({ random, tokens }) {
  return random.pick(tokens.length > 0 && random.chance(0.6) ? tokens : COMMON);
}

/** Often beside a space or a sign, where a parser changes state. */
function placeIn(text, random) {
  const at = random.below(text.length + 1);
  if (random.chance(0.15)) return random.pick([0, text.length]);
  return random.chance(0.5) ? at : at + text.slice(at, at + 20).search(/\W|$/) + random.below(2);
}

function edited(text, parser) {
  const { random, seeds } = parser;
  const at = placeIn(text, random);
  const put = (piece, removed = 0) => text.slice(0, at) + piece + text.slice(at + removed);
  const overwrite = (piece) => put(piece, piece.length);
  return random.pick([
    () => put(tokenOf(parser)),
    () => put(`${tokenOf(parser)} `),
    () => put(tokenOf(parser), random.size(12)),
    () => overwrite(tokenOf(parser)),
    () => overwrite(String.fromCharCode(random.below(random.chance(0.8) ? 256 : 65_536))),
    () => put("", random.size(text.length)),
    () => put(sliceOf(text, random, 100)),
    () => put(sliceOf(random.pick(seeds), random, 400)),
    () => put(tokenOf(parser).repeat(random.size(50))),
    () => (random.chance(0.3) ? text.slice(0, at) : put("", 1)),
  ])();
}

/** One long repeat or deep nesting, which shows work that grows faster than the input. */
function stretched(text, parser) {
  const { random, longest } = parser;
  const at = placeIn(text, random);
  const room = Math.max(0, longest - text.length) * (random.chance(0.7) ? 1 : random.next() ** 3);
  const [head, tail] = [text.slice(0, at), random.chance(0.2) ? "" : text.slice(at)];
  if (random.chance(0.1)) {
    const [open, close] = random.pick(PAIRS);
    const depth = room / (open.length + close.length);
    return `${head}${open.repeat(depth)}1${close.repeat(depth)}${tail}`;
  }
  const unit = random.pick([
    () => random.pick([" ", "\n", "0", "a"]),
    () => tokenOf(parser),
    () => tokenOf(parser) + random.pick([" ", "\n", tokenOf(parser)]),
    () => text.slice(at, at + 1),
    () => text.slice(at, at + random.size(300)),
  ])();
  const count = Math.floor(room / (unit.length || 1));
  // Numbered copies defeat a parser's cache, and its check for duplicates.
  if (!/\d/.test(unit) || random.chance(0.5)) return head + unit.repeat(count) + tail;
  const copies = Array.from({ length: room / (unit.length + 5) }, (_, number) => unit.replace(/\d+/, number));
  return head + copies.join("") + tail;
}
