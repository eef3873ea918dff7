import type { Span } from "./boxes.js";

const raw = String.raw;
const WRONG = raw`(?:wrong|incorrect|mistaken|a mistake|an error|not (?:quite )?(?:right|correct|it\b|the (?:right |correct )?answer))`;
const IS_WRONG = raw`(?:(?:['’]s| is| was| seems| looks| must be) ${WRONG}| (?:isn['’]t|can(?:['’]t|not) be|does(?:n['’]t| not) (?:seem|look)) (?:right|correct))`;
const THAT = raw`(?:that|this|it|which)(?: answer| result)?`;
const PAUSE = raw`(?:wait|no|hmm+|oops|oh|actually|sorry|hold on)`;
const BETWEEN = raw`[\s$*.,;:!—–…)\]\\-]`;

/** Right after a box: "… is wrong", "That can't be right", or the end of a strike-through. */
const AT_ONCE = new RegExp(
  raw`^[$*)\]\\]{0,6}(?:${IS_WRONG}| would be ${WRONG})|^${BETWEEN}{0,12}${THAT}${IS_WRONG}|^[$*)\]\\.]{0,6}~~|^[\s$，。]{0,6}(?:是错|错了)`,
  "i",
);
/** "No, …" may also start an explanation. */
const NO = new RegExp(
  raw`^${BETWEEN}{0,12}no(?:[!—]|,(?= (?:that|this|it|I|let|actually|sorry|the answer)\b| \$?\d))`,
  "i",
);
/** "But that is wrong" speaks of any other value that comes between, unless that is part of a check. */
const BUT = new RegExp(raw`\b(?:but|however)${BETWEEN}{1,4}${THAT}${IS_WRONG}`, "i");
/** Anywhere after it. These speak of the writer's own result, and not of a reader's mistake. */
const LATER = new RegExp(
  [
    raw`\b(?:no${BETWEEN}{1,4}wait|(?:wait|actually|hmm+|oh)${BETWEEN}{1,4}no[,.!—]|scratch that|strike that|I take (?:that|it) back|I retract|I withdraw|never ?mind|I meant\b|(?:disregard|ignore) (?:that|the above)(?! (?!answer|box|result|last)\w)|(?<!\w )correction:)`,
    raw`\b${PAUSE}${BETWEEN}{1,4}${THAT}${IS_WRONG}`,
    raw`(?<!\b(?:if|unless|whether|think|case|earlier|initially|first),? )\bI(?:['’]ve| have)? (?:made (?:a|an) (?:\w+ )?(?:mistake|error)|was (?:wrong|mistaken)|miscounted|miscalculated|misread)\b`,
    raw`\bmy (?:\w+ )?answer${IS_WRONG}`,
    "(?:^|[，。！\\s])(?:哦|啊|等等)?不对[，。！]|我(?:算|搞|弄)错了",
  ].join("|"),
  "gi",
);
const DENIED = /(?:\b(?:is|are|it['’]s) not|\bisn['’]t|\b(?:can['’]t|cannot) be|不是)[\s$*\\([]{0,6}$/i;
const CONFIRMED =
  /\b(?:right|correct) after all\b|\b(?:answer|result|it) (?:still )?(?:stands|holds)\b|\bwas (?:right|correct)\b/i;
const DOUBT = /\b(?:wait|hmm+|actually|hold on|on second thought|let me (?:re|double|check|verify))|等等|重新/i;

/** What follows the words that take a box back, or undefined where the box stands. */
export function textAfterRetraction(reply: string, box: Span): string | undefined {
  const rest = reply.slice(box.end);
  const but = BUT.exec(rest);
  const between = rest.slice(0, but?.index);
  const said =
    [...rest.matchAll(LATER)].at(-1) ??
    (!/\d/.test(between) || DOUBT.test(between) || /\bcheck/i.test(between) ? but : null) ??
    AT_ONCE.exec(rest) ??
    (/\b(?:no|false)\b/i.test(box.content) ? null : NO.exec(rest));
  if (!said) return DENIED.test(reply.slice(Math.max(0, box.start - 30), box.start)) ? rest : undefined;
  const after = rest.slice(said.index + said[0].length);
  return CONFIRMED.test(after) ? undefined : after;
}

/** Whether a reply goes back to its working after a box. If it is then cut off, the box is not its last word. */
export function isDoubted(reply: string, box: Span): boolean {
  return DOUBT.test(reply.slice(box.end));
}
