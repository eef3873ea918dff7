/** Where to split, best first: after a paragraph, a line, a clause, a word or a punctuation mark. */
const SPLIT_POINTS = [
  /\n[ \t\r]*\n/g,
  /\n/g,
  /[.!?;,:]\s|[。！？；，、：।؟،]/g,
  /\s/g,
  /[^\p{L}\p{N}\p{M}\p{So}\p{Sk}\p{C}.\\]/gu,
];
const GRAPHEMES = new Intl.Segmenter("en", { granularity: "grapheme" });

/** Splits text that has no sentence end, such as one long line or a code block, into parts that join back to it. */
export function splitLongText(text: string, longest = 600): string[] {
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end =
      text.length - start > longest ? start + findSplitPoint(text.slice(start, start + longest)) : text.length;
    const part = text.slice(start, end);
    // A part that is only white space could become an empty block, so it joins a neighbour.
    if (parts.length > 0 && (part.trim() === "" || !/\S/.test(parts[0]))) parts[parts.length - 1] += part;
    else parts.push(part);
    start = end;
  }
  return parts;
}

function findSplitPoint(window: string): number {
  for (const pattern of SPLIT_POINTS) {
    const last = [...window.matchAll(pattern)].at(-1);
    if (last && last.index >= window.length / 2) return last.index + last[0].length;
  }
  // Split between graphemes. The window may end in half a surrogate pair, so step back past that.
  return (
    GRAPHEMES.segment(window).containing(window.length - 3)?.index || window.replace(/[\ud800-\udbff]$/, "").length
  );
}
