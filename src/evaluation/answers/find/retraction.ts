import type { Span } from "./boxes.js";

const raw = String.raw;
const WRONG = raw`(?:wrong|incorrect|mistaken|a mistake|an error|not (?:quite )?(?:right|correct|it\b|the (?:right |correct )?answer))`;
const IS_WRONG = raw`(?:(?:['’]s| is| was| seems| looks| must be) ${WRONG}| (?:isn['’]t|can(?:['’]t|not) be|does(?:n['’]t| not) (?:seem|look)) (?:right|correct))`;
const THAT = raw`(?:that|this|it|which)(?: answer| result)?`;
const PAUSE = raw`(?:wait|no|hmm+|oops|oh|actually|sorry|hold on)`;
const PUNCTUATION = raw`[\s$*.,;:!—–…)\]\\-]`;

/** A retraction right after a box: "… is wrong", "That can't be right", or the end of a strike-through. */
const IMMEDIATE_RETRACTION = new RegExp(
  raw`^[$*)\]\\]{0,6}(?:${IS_WRONG}| would be ${WRONG})|^${PUNCTUATION}{0,12}${THAT}${IS_WRONG}|^[$*)\]\\.]{0,6}~~|^[\s$，。]{0,6}(?:是错|错了)`,
  "i",
);
/** "No" right after a box. The words after it are checked, since "No, …" may also start an explanation. */
const NO = new RegExp(
  raw`^${PUNCTUATION}{0,12}no(?:[!—]|,(?= (?:that|this|it|I|let|actually|sorry|the answer)\b| \$?\d))`,
  "i",
);
/** "But that is wrong". It is ignored if a number comes between the box and it, unless the reply is checking its work. */
const BUT = new RegExp(raw`\b(?:but|however)${PUNCTUATION}{1,4}${THAT}${IS_WRONG}`, "i");
/** Retractions that count anywhere after a box, because they can only refer to the writer's own result. */
const LATER_RETRACTION = new RegExp(
  [
    raw`\b(?:no${PUNCTUATION}{1,4}wait|(?:wait|actually|hmm+|oh)${PUNCTUATION}{1,4}no[,.!—]|scratch that|strike that|I take (?:that|it) back|I retract|I withdraw|never ?mind|I meant\b|(?:disregard|ignore) (?:that|the above)(?! (?!answer|box|result|last)\w)|(?<!\w )correction:)`,
    raw`\b${PAUSE}${PUNCTUATION}{1,4}${THAT}${IS_WRONG}`,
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

/** If a reply takes its boxed answer back, returns the text after the retraction. Otherwise returns undefined. */
export function textAfterRetraction(reply: string, box: Span): string | undefined {
  const rest = reply.slice(box.end);
  const but = BUT.exec(rest);
  const between = rest.slice(0, but?.index);
  const retraction =
    [...rest.matchAll(LATER_RETRACTION)].at(-1) ??
    (!/\d/.test(between) || DOUBT.test(between) || /\bcheck/i.test(between) ? but : null) ??
    IMMEDIATE_RETRACTION.exec(rest) ??
    (/\b(?:no|false)\b/i.test(box.content) ? null : NO.exec(rest));
  if (!retraction) return DENIED.test(reply.slice(Math.max(0, box.start - 30), box.start)) ? rest : undefined;
  const after = rest.slice(retraction.index + retraction[0].length);
  return CONFIRMED.test(after) ? undefined : after;
}

/** Whether a reply resumes its reasoning after a box. If such a reply is cut off, the box is not its final answer. */
export function isDoubted(reply: string, box: Span): boolean {
  return DOUBT.test(reply.slice(box.end));
}
