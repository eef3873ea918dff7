import { verbsOf } from "./clauses.js";
import { lookUp } from "./lexicon.js";

// Video models say much about how a clip looks and sounds. Such a clause tells of no event.

/** How a clause about the filming, the setting or the sound starts. */
const FILM_SUBJECT =
  /^(?:(?:then|next|finally),? )?(?:(?:the|this|an?) (?:[\w-]+ )?|[\w-]+ (?=music|shot of))?(?:camera|shot|close-up|scene|video|clip|view|setting|background|lighting|music|mood|atmosphere)\b/i;
const CHINESE_FILM_SUBJECT =
  /^(?:镜头|鏡頭|[画畫]面|视频|視頻|[场場]景|背景|特[写寫]|.{0,4}(?:音[乐樂]|[气氣]氛|氛[围圍]))/;
/** Verbs that say how someone or something is. */
const STATE = /^(?:is|are|was|were|has|have|wears?|wearing|wore|dressed|seems?|appears?)$/i;
const CHINESE_STATE = /^.{0,6}(?:身穿|身[着著]|[穿戴留][着著])/;

/** Whether a clause is about the filming, the setting or the sound. "The video shows that he dies" is not. */
export function isAboutTheFilm(clause: string): boolean {
  if (CHINESE_FILM_SUBJECT.test(clause)) return true;
  const subject = FILM_SUBJECT.exec(clause)?.[0];
  if (subject === undefined) return false;
  const verbs = verbsOf(clause).filter(({ start }) => start > subject.length);
  // A later verb with a subject of its own tells an event. Just after a verb, "subtitles" is only an object.
  return !verbs.slice(1).some(({ word, start }, previous) => {
    const between = clause.slice(verbs[previous].end, start).trim();
    const hasSubject = between !== "" && !/(?:\b(?:that|which|and|then)|,)$/.test(between);
    return hasSubject && lookUp(word).form === "s" && !STATE.test(word);
  });
}

/** Whether a clause says only what someone or something is, has or wears. "Mara: the heiress" does so with no verb. */
export function isAboutAState(clause: string): boolean {
  if (CHINESE_STATE.test(clause)) return true;
  // The dictionary takes "dim" in "is dim" for a verb.
  const verbs = verbsOf(clause).filter(({ word }, at) => at === 0 || lookUp(word).form !== "base");
  return verbs.length > 0
    ? verbs.every(({ word }) => STATE.test(word))
    : /^[^:]{1,30}: (?:the|an?|his|her) /i.test(clause);
}
