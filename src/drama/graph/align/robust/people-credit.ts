import type { Comparison, Match } from "./comparison.js";
import type { Entity, Happening } from "./prepare-graph.js";

/** The match of each of the candidate's characters. */
export type Images = Map<Entity, Match<Entity>>;

const CREDIT = {
  /** For the right action by the wrong people. */
  wrongPeople: 0.15,
  /** An event with no doer counts as a guess at one would. */
  noDoer: 0.5,
  wrongSubject: 0.4,
};

/** The share of an event's credit that its doers and recipients leave it. */
export function peopleCredit(ours: Happening[], theirs: Happening[], images: Images): number {
  const all = (events: Happening[], part: "doers" | "recipients"): Entity[] =>
    events.length === 1 ? events[0][part] : [...new Set(events.flatMap((event) => event[part]))];
  let [total, compared] = [0, 0];
  for (const [part, otherPart] of PARTS) {
    const [wanted, given] = [all(ours, part), all(theirs, part)];
    if (wanted.length === 0 || (given.length === 0 && part === "recipients")) continue;
    compared++;
    if (given.length === 0) total += CREDIT.noDoer;
    for (const person of given) {
      const match = images.get(person);
      if (!match || !wanted.includes(match.ours[0])) continue;
      const isHedge = all(theirs, otherPart).includes(person) && !all(ours, otherPart).includes(match.ours[0]);
      if (!isHedge) total += match.credit / given.length;
    }
  }
  return compared === 0 ? 1 : CREDIT.wrongPeople + ((1 - CREDIT.wrongPeople) * total) / compared;
}

const PARTS = [
  ["doers", "recipients"],
  ["recipients", "doers"],
] as const;

/** The same for those whom the sentences name, since "tells him that Su Wan lied" has no edge to Su Wan. */
export function mentionCredit(r: Happening, c: Happening, images: Images, { ours, theirs }: Comparison): number {
  const imageOf = (person: Entity | undefined): Entity | undefined => person && images.get(person)?.ours[0];
  const bystanders = ({ mentioned, doers, recipients }: Happening): (Entity | undefined)[] =>
    mentioned.filter((person) => person && !doers.includes(person) && !recipients.includes(person));
  const [wanted, given] = [bystanders(r), bystanders(c)];
  if (
    wanted.length > 0 &&
    given.length > 0 &&
    !given.some((person) => r.mentioned.some((other) => other && other === imageOf(person)))
  )
    return CREDIT.wrongSubject;
  const sentence = ours.texts[r.sentenceAt];
  if (sentence !== theirs.texts[c.sentenceAt] || / and him|他[和与]他/.test(sentence)) return 1;
  // The same words with two people exchanged.
  const isExchanged = c.mentioned.some(
    (person, at) =>
      r.mentioned[at] &&
      imageOf(person) &&
      imageOf(person) !== r.mentioned[at] &&
      r.mentioned.includes(imageOf(person)),
  );
  return isExchanged ? CREDIT.wrongSubject : 1;
}
