import { RowError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";

const TAGGED = /<(verdict|answer|grade|score)>([^<]*)<\/\1>/gi;
const LABEL = /^(?:final )?(?:verdict|answer|grade|score|rating)(?: is)?\s*[:=]?\s*/i;
const GRADE = /^(\d{1,2}(?:\.\d+)?)(?:\s*(?:\/|out of)\s*10(?:\.0)?)?\.?$/i;
const YES = /^(?:yes|true|correct|1(?:\.0)?)\.?$|^yes[.,!:]\s(?!.*\b(?:no|not|but|however|incorrect|wrong)\b)/i;
const NO = /^(?:no|false|incorrect|wrong|0(?:\.0)?)\.?$|^no[.,!:]\s(?!.*\b(?:yes|wait|actually)\b)/i;

/** 1 for yes and 0 for no. */
export function parseVerdict(reply: string): number {
  return parseSingleScore(reply, "<verdict>yes</verdict> or <verdict>no</verdict>", (text) =>
    YES.test(text) ? 1 : NO.test(text) ? 0 : undefined,
  );
}

/** Reads a grade from 1 to 10, and returns it divided by 10. */
export function parseGrade(reply: string): number {
  return parseSingleScore(reply, "one grade from 1 to 10, as in <verdict>N</verdict>", (text) => {
    const grade = Number(GRADE.exec(text)?.[1]);
    return grade >= 1 && grade <= 10 ? grade / 10 : undefined;
  });
}

/** Reads the score in tags or, without tags, on the first or last line. Throws if there is none, or two that differ. */
function parseSingleScore(reply: string, wanted: string, read: (text: string) => number | undefined): number {
  const scoreOf = (text: string): number | undefined => read(text.replace(/[*`"]/g, "").trim().replace(LABEL, ""));
  const tagged = [...reply.matchAll(TAGGED)].map((match) => scoreOf(match[2]));
  const lines = reply.trim().split("\n");
  const scores = new Set(
    tagged.length > 0 ? tagged : [lines[0], lines[lines.length - 1]].flatMap((line) => scoreOf(line) ?? []),
  );
  const [score] = scores;
  if (scores.size === 1 && score !== undefined) return score;
  throw new RowError("bad_reply", `"${excerpt(reply)}" does not give ${wanted}.`);
}
