import { isAnimal, isPlainNoun } from "../../language/people.js";
import { stem } from "../../language/words.js";
import type { Mention } from "./mentions.js";

export interface Character extends Omit<Mention, "end"> {
  id: string;
  /** As in `Traits`; 0 until a word gives it away. */
  gender: number;
}

export const holdsAll = (whole: readonly string[], part: readonly string[]): boolean =>
  part.every((word) => whole.includes(word));

export function isMemberOf({ head }: Character, plural: string): boolean {
  if (/^(?:children|kids)$/.test(plural)) return /^(?:boy|girl|child|kid)$/.test(head);
  if (plural === "animals") return isAnimal(head);
  return plural === "people" ? !isAnimal(head) : stem(head) === stem(plural.replace(/men$/, "man"));
}

/** Whether one noun may be a vaguer word for the other: "the animal" for a pig, "the man" for a person. */
function mayRename(one: Character, head: string, gender: number): boolean {
  if (/^(?:animal|creature)$/.test(head)) return isAnimal(one.head) || one.head === "creature";
  if (isAnimal(one.head) || isAnimal(head)) return false;
  const isChild = /^(?:boy|girl|child|kid)$/.test(one.head);
  if (/^(?:child|kid|youngster)$/.test(head)) return isChild;
  if (isChild && gender !== 0) return false;
  const isVague = (noun: string): boolean => isPlainNoun(noun) || noun === "character";
  if (isVague(one.head) && one.gender === 0 && !one.name) return gender !== 0 || isVague(head);
  return isVague(head) && (one.gender === gender || gender === 0);
}

/** The known character that a description means, among those `free` to be meant. */
export function described(mention: Mention, gender: number, free: readonly Character[]): Character | undefined {
  const { head, details, article, isMany } = mention;
  if (article === "another") return undefined;
  const isAnyNoun = /^(?:one|other)$/.test(head);
  const alike = free.filter(
    (one) =>
      one.isMany === isMany &&
      (one.head === head ||
        isAnyNoun ||
        (details.length > 0 && one.details.length > 0 && /^(?:one|person)$/.test(one.head))),
  );
  const same = alike.find((one) => holdsAll(one.details, details) && holdsAll(details, one.details));
  if (article === "a") return details.length > 0 ? same : undefined;
  // Someone first met as "the man in red" is set apart from others, where "a man in red" is only described.
  const wasIntroduced = (one: Character): boolean => one.article !== "the" || one.name !== "";
  return (
    same ??
    alike.find(
      (one) => holdsAll(one.details, details) && (wasIntroduced(one) || details.length > 0 || alike.length === 1),
    ) ??
    alike.findLast(
      (one) =>
        wasIntroduced(one) &&
        holdsAll(details, one.details) &&
        !details.some((word) => /^(?:other|second|third)$/.test(word)),
    ) ??
    (details.length === 0 && !isMany
      ? free.find((one) => wasIntroduced(one) && !one.isMany && mayRename(one, head, gender))
      : undefined)
  );
}
