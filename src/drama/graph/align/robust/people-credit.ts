import type { Comparison, Match } from "./comparison.js";
import type { Entity, GraphEvent } from "./prepare-graph.js";

/** The match of each candidate entity that has one. */
export type EntityMap = Map<Entity, Match<Entity>>;

const CREDIT = {
  /** For the right action by the wrong people. */
  wrongPeople: 0.15,
  /** An event with no agent earns what a guess at the agent would. */
  noAgent: 0.5,
  /** For a sentence that mentions the wrong people, or swaps two. */
  wrongSubject: 0.4,
};

const ROLES = [
  ["agents", "targets"],
  ["targets", "agents"],
] as const;

/** Scales a matched event's score by how well its agents (who acts) and targets (who is acted on) match the reference's. */
export function peopleCredit(ref: GraphEvent[], cand: GraphEvent[], entityMap: EntityMap): number {
  const all = (events: GraphEvent[], role: "agents" | "targets"): Entity[] =>
    events.length === 1 ? events[0][role] : [...new Set(events.flatMap((event) => event[role]))];
  let [total, compared] = [0, 0];
  for (const [role, otherRole] of ROLES) {
    const [wanted, given] = [all(ref, role), all(cand, role)];
    if (wanted.length === 0 || (given.length === 0 && role === "targets")) continue;
    compared++;
    if (given.length === 0) total += CREDIT.noAgent;
    for (const person of given) {
      const match = entityMap.get(person);
      if (!match || !wanted.includes(match.ref[0])) continue;
      const isInBothRoles = all(cand, otherRole).includes(person) && !all(ref, otherRole).includes(match.ref[0]);
      if (!isInBothRoles) total += match.credit / given.length;
    }
  }
  return compared === 0 ? 1 : CREDIT.wrongPeople + ((1 - CREDIT.wrongPeople) * total) / compared;
}

/** The same for people who are only mentioned, like Su Wan in "tells him that Su Wan lied". `r` is the reference event. */
export function mentionCredit(r: GraphEvent, c: GraphEvent, entityMap: EntityMap, { ref, cand }: Comparison): number {
  const toReference = (person: Entity | undefined): Entity | undefined => person && entityMap.get(person)?.ref[0];
  const bystanders = ({ mentioned, agents, targets }: GraphEvent): (Entity | undefined)[] =>
    mentioned.filter((person) => person && !agents.includes(person) && !targets.includes(person));
  const [wanted, given] = [bystanders(r), bystanders(c)];
  const isInReference = (person: Entity | undefined): boolean =>
    r.mentioned.some((other) => other && other === toReference(person));
  if (wanted.length > 0 && given.length > 0 && !given.some(isInReference)) return CREDIT.wrongSubject;
  const sentence = ref.texts[r.sentenceAt];
  if (sentence !== cand.texts[c.sentenceAt] || / and him|他[和与]他/.test(sentence)) return 1;
  // The sentences are equal once names are replaced by pronouns, so check whether two people have been swapped.
  const isSwapped = c.mentioned
    .map(toReference)
    .some((person, at) => r.mentioned[at] && person && person !== r.mentioned[at] && r.mentioned.includes(person));
  return isSwapped ? CREDIT.wrongSubject : 1;
}
