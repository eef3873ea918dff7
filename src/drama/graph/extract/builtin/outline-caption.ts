import { RowError } from "../../../../support/errors.js";
import type { Outline } from "../outline.js";
import { foldAsides } from "./appositives.js";
import { type Clause, readClauses } from "./clauses.js";
import { proseLines } from "./clean-caption.js";
import { isForeignProse } from "./detect-language.js";
import { Participants } from "./entity-resolver.js";
import { BeatTeller } from "./event-builder.js";
import { MentionReader } from "./mentions.js";
import { pruned } from "./prune.js";
import { readSentences } from "./sentences.js";
import { inStoryOrder } from "./story-order.js";
import type { Token } from "./tokens.js";

/** How many later clauses may help to say whom a pronoun means. */
const LOOK_AHEAD = 2;

/** Outlines an English caption by rules of grammar. Throws `not_english` for prose in another language. */
export function outlineCaption(caption: string): Outline {
  const lines = proseLines(caption);
  if (isForeignProse(lines.join(" ")))
    throw new RowError(
      "not_english",
      "The built-in extractor reads English only, and this caption is not English. Give --model to use a language model.",
    );
  let subjects: Token[][] = [];
  const sentences = readSentences(lines).map((sentence): Clause[] => {
    const clauses = readClauses(foldAsides(sentence), subjects);
    subjects = clauses.at(-1)?.subjects ?? subjects;
    return clauses;
  });
  const participants = new Participants(new MentionReader(sentences.flat()));
  const teller = new BeatTeller(participants);
  const beats = sentences.flatMap((clauses) => {
    const told = clauses.flatMap((clause, at) => {
      const beat = teller.tell(clause, clauses.slice(at + 1, at + 1 + LOOK_AHEAD));
      return beat ? [{ clause, beat }] : [];
    });
    return inStoryOrder(told).map(({ beat }) => beat);
  });
  return pruned({
    characters: participants.cast.labels(),
    props: participants.props.labels(),
    scenes: participants.scenes.labels(),
    holders: [...teller.holders.values()],
    beats,
  });
}
