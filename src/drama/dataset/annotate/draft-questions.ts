import { optionText } from "../../../evaluation/answers/candidates.js";
import { normalizeWords } from "../../../evaluation/answers/choice.js";
import { LANGUAGES, type Language } from "../../language.js";
import { badReply, findNumberedBlocks, findTaggedBlocks, requiredBlock, requireLanguage } from "../../task/tags.js";
import type { ClipUnit } from "../plan-clips.js";
import { type AnnotateContext, buildQuery, escapeTags } from "./annotator.js";

/** A question as the model wrote it, before filtering. */
export interface DraftQuestion {
  /** The question's number, from 1. */
  number: number;
  /** For the `task_type` column. */
  category: string;
  question: string;
  reasoning: string;
  right: string;
  /** The wrong options. Empty for an open-ended question. */
  wrong: string[];
}

export interface Draft {
  highlights: string;
  summary: string;
  questions: DraftQuestion[];
}

/** Maps each skill that a question may test to its group. `task_type` joins the two, as in M-Drama. */
const SKILLS = {
  "Character Identification": "Character",
  Relationship: "Character",
  Motivation: "Character",
  Emotion: "Character",
  "Cause and Effect": "Plot",
  "Event Order": "Plot",
  "Turning Point": "Plot",
  "Setting and Objects": "Scene",
};

/** Each clip gets two multiple-choice questions and an open-ended one. The M-Drama dataset is mostly multiple choice too. */
const WRONG_OPTION_COUNTS = [3, 3, 0];

const MENTIONS_LETTER =
  /\b(?:[Oo]ption|[Cc]hoice|answer is) \(?[A-D]\b(?! [a-z]{3})|选项 ?[A-D]|[A-D] ?选?项|(?:first|second|third|last) option/;
const MENTIONS_OTHER_OPTIONS = /^(?:all|none|both) of (?:the above|these)|^以上/i;
const MENTIONS_SHOT_NUMBER = /\b(?:in|of|during|from|between|before|after|at) shots? #?\d|镜头 ?\d|第.{1,3}个?镜头/i;

/** What the prompt says about those who will answer. A video model hears no sound, and sees only burned-in subtitles. */
const DIALOGUE = {
  seen: "They can read what is said, on the screen.",
  unseen: "They have no sound and no subtitles, so no answer may depend on what is said.",
};

/** Has the text model write highlights, a summary and three questions from a clip's caption. */
export function draftQuestions(
  caption: string,
  { language, cues }: ClipUnit,
  cast: readonly string[],
  { annotator, ask }: AnnotateContext,
): Promise<Draft> {
  const dialogue = DIALOGUE[cues.length === 0 || annotator.areSubtitlesSeen ? "seen" : "unseen"];
  const values = { caption, dialogue, language: LANGUAGES[language].name, skills: Object.keys(SKILLS).join(", ") };
  return ask(buildQuery("questions", annotator, values, (reply) => parseDraft(reply, language, cast)));
}

export function parseDraft(reply: string, language: Language, cast: readonly string[]): Draft {
  const [highlights, summary] = ["highlights", "summary"].map((name) => requireText(reply, name, "it"));
  const questions = findNumberedBlocks(reply, "question", [1, 2, 3]).map((text, at) => parseQuestion(text, at + 1));
  if (new Set(questions.map(({ question }) => normalizeWords(question))).size < questions.length)
    throw badReply("it asks one question twice.");
  requireLanguage([summary, ...questions.map(({ question }) => question)].join(" "), language, cast);
  return { highlights, summary, questions };
}

function parseQuestion(block: string, number: number): DraftQuestion {
  const where = `question ${number}`;
  const [question, reasoning, right] = ["ask", "reasoning", "right"].map((name) => requireText(block, name, where));
  const wanted = WRONG_OPTION_COUNTS[number - 1];
  const wrong = findTaggedBlocks(block, "wrong").slice(0, wanted).map(escapeTags);
  const options = [right, ...wrong].map((text) => (wanted > 0 ? optionText(text) : text).replace(/\s+/g, " "));
  if (new Set(options.map(normalizeWords).filter(Boolean)).size !== wanted + 1)
    throw badReply(`${where} needs one <right> and ${wanted} <wrong> options, all different.`);
  if (options.some((text) => MENTIONS_OTHER_OPTIONS.test(text)) || (wanted > 0 && MENTIONS_LETTER.test(reasoning)))
    throw badReply(`${where} refers to options by their place or letter, but they will be shuffled.`);
  if (MENTIONS_SHOT_NUMBER.test([question, ...options].join(" ")))
    throw badReply(`${where} gives a shot's number, which a viewer cannot know.`);
  const named = normalizeWords(findTaggedBlocks(block, "skill")[0] ?? "");
  const [skill, group] = Object.entries(SKILLS).find(([name]) => normalizeWords(name) === named) ?? ["Other", "Plot"];
  const category = `${group}-related-${skill}`;
  return { number, category, question, reasoning, right: options[0], wrong: options.slice(1) };
}

function requireText(reply: string, name: string, where: string): string {
  const text = requiredBlock(reply, name, where);
  if (!/[\p{L}\p{N}]/u.test(text)) throw badReply(`${where} leaves <${name}> blank.`);
  return escapeTags(text);
}
