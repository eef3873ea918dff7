/** How many characters on each side of a marker are examined. */
const CONTEXT_CHARS = 300;

/** Whether a thinking marker is only quoted or named, as in "end with `</think>`", and so is plain text. */
export function isQuoted(text: string, start: number, end: number): boolean {
  const near = text.slice(Math.max(0, start - CONTEXT_CHARS), start);
  const before = near.slice(near.lastIndexOf("\n") + 1);
  const [after] = text.slice(end, end + CONTEXT_CHARS).split("\n", 1);
  const isInside = (mark: RegExp): boolean => (before.match(mark)?.length ?? 0) % 2 === 1;
  return (
    (isInside(/`+/g) && !before.endsWith("```") && /^[^`]{0,80}`(?!\w)/.test(after)) ||
    (isInside(/"/g) && /"[^"]{0,40}$/.test(before) && /^[^"]{0,40}"(?!\w)/.test(after)) ||
    (/(?:^|\W)'(?:\\n)*$/.test(before) && /^(?:\\n)*'/.test(after)) ||
    (/(?:^|\s)\*\*$/.test(before) && after.startsWith("**")) ||
    (/[“‘「『«]$/.test(before) && /^[”’」』»]/.test(after)) ||
    (/\S $/.test(before) && /^ (?:tag|token|marker|delimiter)s?\b/.test(after)) ||
    /^ ?(?:标签|标记)/.test(after)
  );
}

/** Whether a marker is in mid-sentence, as in "end with </think> and go on", and so is probably a mention. */
export function isInSentence(text: string, start: number, end: number): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
  return /^[.,;:)，。、）]/.test(after) ? /[^\n]$/.test(before) : /[^\s.!?。] $/.test(before) && /^ [a-z]/.test(after);
}

/** Whether a marker follows a word and a space. A real closer usually follows the end of a sentence or a line. */
export function followsWord(text: string, start: number): boolean {
  return /[A-Za-z,:] $/.test(text.slice(Math.max(0, start - 2), start));
}

/** Returns a test of whether an offset is inside a fenced code block. It must be called with ascending offsets. */
export function createCodeFenceTest(text: string): (offset: number) => boolean {
  const fences = Array.from(text.matchAll(/^[ \t]{0,8}```/gm), ({ index }) => index);
  let passed = 0;
  return (offset) => {
    while (fences[passed] < offset) passed++;
    return passed % 2 === 1 && passed < fences.length;
  };
}
