import { isAnimal, isGenericNoun } from "../../language/people.js";
import { stem } from "../../language/words.js";
import type { Mention } from "./mentions.js";

/** Someone in a caption. In "the tall man", `article` is "the", `details` are ["tall"] and `head` is "man". */
export interface Character extends Omit<Mention, "end"> {
  id: string;
  /** A bit mask of male and female. It is 0 until some word reveals the gender. */
  gender: number;
}

export const containsAll = (whole: readonly string[], part: readonly string[]): boolean =>
  part.every((word) => whole.includes(word));

/** Whether a character belongs to a group such as "the children". */
export function isMemberOf({ head }: Character, plural: string): boolean {
  if (/^(?:children|kids)$/.test(plural)) return /^(?:boy|girl|child|kid)$/.test(head);
  if (plural === "animals") return isAnimal(head);
  return plural === "people" ? !isAnimal(head) : stem(head) === stem(plural.replace(/men$/, "man"));
}

/** Whether `head` may be another noun for a known character: "the animal" for a pig, or "the man" for a person. */
function mayReferTo(character: Character, head: string, gender: number): boolean {
  if (/^(?:animal|creature)$/.test(head)) return isAnimal(character.head) || character.head === "creature";
  if (isAnimal(character.head) || isAnimal(head)) return false;
  const isChild = /^(?:boy|girl|child|kid)$/.test(character.head);
  if (/^(?:child|kid|youngster)$/.test(head)) return isChild;
  if (isChild && gender !== 0) return false;
  const isVague = (noun: string): boolean => isGenericNoun(noun) || noun === "character";
  if (isVague(character.head) && character.gender === 0 && !character.name) return gender !== 0 || isVague(head);
  return isVague(head) && (character.gender === gender || gender === 0);
}

/** Finds the known character that a description refers to, among those that are `available`. */
export function findByDescription(
  mention: Mention,
  gender: number,
  available: readonly Character[],
): Character | undefined {
  const { head, details, article, isMany } = mention;
  if (article === "another") return undefined;
  const isAnyNoun = /^(?:one|other)$/.test(head);
  const alike = available.filter(
    (character) =>
      character.isMany === isMany &&
      (character.head === head ||
        isAnyNoun ||
        (details.length > 0 && character.details.length > 0 && /^(?:one|person)$/.test(character.head))),
  );
  const same = alike.find(
    (character) => containsAll(character.details, details) && containsAll(details, character.details),
  );
  if (article === "a") return details.length > 0 ? same : undefined;
  // Someone first mentioned as "the man in red" is one of several men, so a plain "the man" need not mean him.
  const wasIntroduced = (character: Character): boolean => character.article !== "the" || character.name !== "";
  return (
    same ??
    alike.find(
      (character) =>
        containsAll(character.details, details) &&
        (wasIntroduced(character) || details.length > 0 || alike.length === 1),
    ) ??
    alike.findLast(
      (character) =>
        wasIntroduced(character) &&
        containsAll(details, character.details) &&
        !details.some((word) => /^(?:other|second|third)$/.test(word)),
    ) ??
    (details.length === 0 && !isMany
      ? available.find(
          (character) => wasIntroduced(character) && !character.isMany && mayReferTo(character, head, gender),
        )
      : undefined)
  );
}
