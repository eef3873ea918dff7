const OPENING = "([{";
const CLOSING = ")]}";

/** Returns where the bracket at `start` closes, or -1. Any kind closes any other, as in a half-open interval. */
export function groupEnd(text: string, start: number): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    if (OPENING.includes(text[index])) depth++;
    else if (CLOSING.includes(text[index]) && --depth === 0) return index;
  }
  return -1;
}

/** How many brackets are open before each character. */
export function bracketDepths(text: string): number[] {
  let depth = 0;
  return text.split("").map((char) => {
    const before = depth;
    if (OPENING.includes(char)) depth++;
    else if (CLOSING.includes(char)) depth--;
    return before;
  });
}

/** Splits at a global pattern, outside all brackets. */
export function splitOutside(text: string, separator: RegExp): { parts: string[]; separators: string[] } {
  const depths = bracketDepths(text);
  const parts: string[] = [];
  const separators: string[] = [];
  let start = 0;
  for (const { 0: found, index } of text.matchAll(separator)) {
    if (depths[index] !== 0) continue;
    parts.push(text.slice(start, index).trim());
    separators.push(found.trim());
    start = index + found.length;
  }
  return { parts: [...parts, text.slice(start).trim()], separators };
}

/** Rewrites each use of a LaTeX command. `write` gets the pattern's groups, then the command's `count` arguments. */
export function rewriteCommand(
  text: string,
  command: RegExp,
  count: number,
  write: (...parts: string[]) => string,
): string {
  const match = command.exec(text);
  if (!match) return text;
  const recurse = (part: string): string => rewriteCommand(part, command, count, write);
  const operands: string[] = [];
  let rest = text.slice(match.index + match[0].length);
  while (operands.length < count) {
    rest = rest.trimStart();
    const end = rest[0] === "{" ? braceEnd(rest) : -1;
    const token = end < 0 ? (/^(?:\\[a-zA-Z]+|[^{])/.exec(rest)?.[0] ?? "") : rest.slice(0, end + 1);
    operands.push(end < 0 ? token : recurse(token.slice(1, -1)));
    rest = rest.slice(token.length);
  }
  return text.slice(0, match.index) + write(...match.slice(1), ...operands) + recurse(rest);
}

/** Rewrites each call, such as `gcd(a, b)`. `opening` ends with the bracket, and captures the name in group 1 or 2. */
export function rewriteCalls(text: string, opening: RegExp, write: (name: string, operands: string) => string): string {
  const match = opening.exec(text);
  if (!match) return text;
  const start = match.index + match[0].length;
  const end = groupEnd(text, start - 1);
  if (end < 0) return text;
  const call = write(match[1] ?? match[2], rewriteCalls(text.slice(start, end), opening, write));
  return text.slice(0, match.index) + call + rewriteCalls(text.slice(end + 1), opening, write);
}

/** Returns where the first brace of a text closes, or -1. Escaped braces do not count. */
export function braceEnd(text: string): number {
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === "\\") index++;
    else if (text[index] === "{") depth++;
    else if (text[index] === "}" && --depth === 0) return index;
  }
  return -1;
}
