import { optionText } from "../../../evaluation/answers/candidates.js";
import { wordsOf } from "../../../evaluation/answers/choice.js";
import type { Ask } from "../../../jobs/calls/question.js";
import { LANGUAGES, type Language } from "../../language.js";
import { badReply, numberedBlocks, requiredBlock, requireLanguage, taggedBlocks } from "../../task/tags.js";
import type { ClipUnit } from "../plan-clips.js";
import { questionFor, type Storyteller, withoutTags } from "./storyteller.js";

export interface Drafted {
  /** From 1. */
  number: number;
  /** For the `task_type` column. */
  category: string;
  question: string;
  reasoning: string;
  right: string;
  /** Empty for an open question. */
  wrong: string[];
}

export interface Draft {
  highlights: string;
  summary: string;
  questions: Drafted[];
}

/** Each skill's group. `task_type` joins the two as M-Drama does. */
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

/** How many wrong options each question has. M-Drama has about three with options to one without. */
const WRONG_OPTIONS = [3, 3, 0];

const NAMES_A_LETTER =
  /\b(?:[Oo]ption|[Cc]hoice|answer is) \(?[A-D]\b(?! [a-z]{3})|选项 ?[A-D]|[A-D] ?选?项|(?:first|second|third|last) option/;
const NAMES_OTHERS = /^(?:all|none|both) of (?:the above|these)|^以上/i;
const NAMES_A_SHOT = /\b(?:in|of|during|from|between|before|after|at) shots? #?\d|镜头 ?\d|第.{1,3}个?镜头/i;

/** A video model gets no sound, so it knows only the words that are in the picture. */
const DIALOGUE = {
  seen: "They can read what is said, on the screen.",
  unseen: "They have no sound and no subtitles, so no answer may depend on what is said.",
};

export function draftQuestions(
  caption: string,
  { language, cues }: ClipUnit,
  cast: readonly string[],
  teller: Storyteller,
  ask: Ask,
): Promise<Draft> {
  const dialogue = DIALOGUE[cues.length === 0 || teller.areSubtitlesSeen ? "seen" : "unseen"];
  const values = { caption, dialogue, language: LANGUAGES[language].name, skills: Object.keys(SKILLS).join(", ") };
  return ask(questionFor("questions", teller, values, (reply) => parseDraft(reply, language, cast)));
}

export function parseDraft(reply: string, language: Language, cast: readonly string[]): Draft {
  const [highlights, summary] = ["highlights", "summary"].map((name) => textOf(reply, name, "it"));
  const blocks = numberedBlocks(reply, "question", [1, 2, 3]);
  const questions = blocks.map(({ text }, at) => parseQuestion(text, at + 1));
  if (new Set(questions.map(({ question }) => wordsOf(question))).size < questions.length)
    throw badReply("it asks one question twice.");
  requireLanguage([summary, ...questions.map(({ question }) => question)].join(" "), language, cast);
  return { highlights, summary, questions };
}

function parseQuestion(block: string, number: number): Drafted {
  const where = `question ${number}`;
  const [question, reasoning, right] = ["ask", "reasoning", "right"].map((name) => textOf(block, name, where));
  const wanted = WRONG_OPTIONS[number - 1];
  const wrong = taggedBlocks(block, "wrong")
    .slice(0, wanted)
    .map(({ text }) => withoutTags(text));
  const options = [right, ...wrong].map((text) => (wanted > 0 ? optionText(text) : text).replace(/\s+/g, " "));
  if (new Set(options.map(wordsOf).filter(Boolean)).size !== wanted + 1)
    throw badReply(`${where} needs one <right> and ${wanted} <wrong> options, all different.`);
  if (options.some((text) => NAMES_OTHERS.test(text)) || (wanted > 0 && NAMES_A_LETTER.test(reasoning)))
    throw badReply(`${where} refers to options by their place or letter, but they will be shuffled.`);
  if (NAMES_A_SHOT.test([question, ...options].join(" ")))
    throw badReply(`${where} gives a shot's number, which a viewer cannot know.`);
  const named = wordsOf(taggedBlocks(block, "skill")[0]?.text ?? "");
  const [skill, group] = Object.entries(SKILLS).find(([name]) => wordsOf(name) === named) ?? ["Other", "Plot"];
  const category = `${group}-related-${skill}`;
  return { number, category, question, reasoning, right: options[0], wrong: options.slice(1) };
}

function textOf(reply: string, name: string, where: string): string {
  const text = requiredBlock(reply, name, where);
  if (!/[\p{L}\p{N}]/u.test(text)) throw badReply(`${where} leaves <${name}> blank.`);
  return withoutTags(text);
}
