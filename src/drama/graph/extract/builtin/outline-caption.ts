import { RowError } from "../../../../support/errors.js";
import type { Outline } from "../outline.js";
import { attachAppositives } from "./appositives.js";
import { type Clause, readClauses } from "./clauses.js";
import { cleanLines } from "./clean-caption.js";
import { isForeignProse } from "./detect-language.js";
import { EntityResolver } from "./entity-resolver.js";
import { EventBuilder } from "./event-builder.js";
import { MentionReader } from "./mentions.js";
import { pruneOutline } from "./prune.js";
import { readSentences } from "./sentences.js";
import { inStoryOrder } from "./story-order.js";
import type { Token } from "./tokens.js";

/** How many later clauses are consulted to resolve a pronoun. */
const LOOK_AHEAD = 2;

/**
 * The built-in, rule-based extractor. It cleans and tags an English caption, splits it into clauses, and makes an event
 * of each clause. Throws `not_english` for prose in another language.
 */
export function outlineCaption(caption: string): Outline {
  const lines = cleanLines(caption);
  if (isForeignProse(lines.join(" ")))
    throw new RowError(
      "not_english",
      "The built-in extractor reads English only, and this caption is not English. Give --model to use a language model.",
    );
  let subjects: Token[][] = [];
  const sentences = readSentences(lines).map((sentence): Clause[] => {
    const clauses = readClauses(attachAppositives(sentence), subjects);
    subjects = clauses.at(-1)?.subjects ?? subjects;
    return clauses;
  });
  const resolver = new EntityResolver(new MentionReader(sentences.flat()));
  const builder = new EventBuilder(resolver);
  const events = sentences.flatMap((clauses) => {
    const built = clauses.flatMap((clause, at) => {
      const event = builder.build(clause, clauses.slice(at + 1, at + 1 + LOOK_AHEAD));
      return event ? [{ clause, event }] : [];
    });
    return inStoryOrder(built).map(({ event }) => event);
  });
  return pruneOutline({
    characters: resolver.cast.labels(),
    props: resolver.props.labels(),
    scenes: resolver.scenes.labels(),
    holders: [...builder.holders.values()],
    events,
  });
}
