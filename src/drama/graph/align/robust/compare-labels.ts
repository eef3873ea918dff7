import { areOpposite } from "../../language/antonyms.js";
import { sharedShare } from "../../language/content-words.js";
import type { Label } from "../../language/labels.js";
import { compareNames, type NameMatch } from "../../language/names.js";
import { differIn, isAnimal, isHuman, isPlainNoun } from "../../language/people.js";
import { ramp } from "../thresholds.js";
import { type Comparison, withoutLift } from "./comparison.js";
import type { Entity } from "./prepare-graph.js";

export interface Likeness {
  credit: number;
  /** How sure the pairing is, beyond its credit. */
  evidence: number;
  note: string | null;
  /** The candidate's label is part of the reference's, and so might fit others too. */
  isVague: boolean;
  /** Nothing in the labels says that they are two people, however little they are alike. */
  isPossible: boolean;
  /** The names agree. */
  isByName: boolean;
  /** Scales the credit, for a fault that no context can mend. */
  ceiling: number;
}

const CREDIT = {
  nameLeftOut: 0.45,
  partialName: 0.98,
  unrelatedRole: 0.9,
  contained: 0.95,
  plainPerson: 0.5,
  roleLeftOut: 0.8,
  contrary: 0.5,
  otherKind: 0.8,
};

const NONE: Likeness = {
  credit: 0,
  evidence: 0,
  note: null,
  isVague: false,
  isPossible: false,
  isByName: false,
  ceiling: 1,
};

/** How far a candidate's character, prop or scene is the reference's, by their labels alone. */
export function compareLabels(r: Entity, c: Entity, comparison: Comparison): Likeness {
  if (r.kind !== c.kind) {
    // Extractors differ on whether a dog is a character or a prop.
    const isSame = r.label.stems.length > 0 && r.label.stems.join() === c.label.stems.join();
    return isSame ? { ...NONE, credit: 1, ceiling: CREDIT.otherKind, note: `listed as a ${c.kind}` } : NONE;
  }
  if (r.text === c.text) return { ...NONE, credit: 1, evidence: 1.01 };
  const [ours, theirs] = [r.label, c.label];
  if (ours.isSeveral !== theirs.isSeveral) return NONE;
  const names = r.kind === "character" ? nameMatch(r, c, comparison) : undefined;
  if (names === "different") return NONE;
  const isOtherGender = r.kind === "character" && differIn("gender", ours.traits, theirs.traits);
  if (names === "transposed") return { ...NONE, credit: 1, evidence: 1 };
  if (names === "same" || names === "partial") {
    // Mr. Gu is not Miss Gu, nor is the CEO Grandpa Gu.
    if (names === "partial" && (isOtherGender || isRelative(ours, theirs) || isRelative(theirs, ours))) return NONE;
    const role =
      ours.description && theirs.description && ours.name && theirs.name
        ? compareDescriptions(r, c, comparison).credit
        : 1;
    const credit =
      (names === "same" ? 1 : CREDIT.partialName) * (CREDIT.unrelatedRole + (1 - CREDIT.unrelatedRole) * role);
    return {
      ...NONE,
      credit,
      evidence: names === "same" ? 1 : 0.7,
      note: null,
      isVague: names === "partial",
      isByName: true,
    };
  }
  if (r.kind === "character" && isOtherPerson(ours, theirs)) return NONE;
  const likeness = { ...compareDescriptions(r, c, comparison), isPossible: r.kind === "character" };
  if (!ours.name) return likeness;
  return {
    ...likeness,
    ceiling: likeness.ceiling * CREDIT.nameLeftOut,
    evidence: likeness.evidence / 2,
    note: "the name is left out",
  };
}

/** Undefined where one side gives no name to compare. */
function nameMatch(r: Entity, c: Entity, comparison: Comparison): NameMatch | "transposed" | undefined {
  const [ours, theirs] = [r.label, c.label];
  const agree = (a: Label["name"], b: Label["name"]): NameMatch | undefined => {
    const match = a && b && compareNames(a, b);
    return match === "same" || match === "partial" ? match : undefined;
  };
  if (!ours.name || !theirs.name)
    return agree(ours.name ?? ours.possibleName, theirs.name) ?? agree(ours.name, theirs.possibleName);
  const match = compareNames(ours.name, theirs.name);
  // 汤姆 does not spell Tom, but a multilingual embedder knows it.
  if (match === "unknown")
    return comparison.cosine(r.nameAt as number, c.nameAt as number) >= (1 + comparison.calibration.labelFull) / 2
      ? "same"
      : "different";
  if (match !== "different") return match;
  const [forwards, backwards] = [agree(ours.name, theirs.possibleName), agree(ours.possibleName, theirs.name)];
  const isTransposed = (forwards && (backwards || !ours.description)) || (backwards && !theirs.description);
  return isTransposed ? "transposed" : "different";
}

/** A family title goes only with a label that bears it out. */
function isRelative(titled: Label, other: Label): boolean {
  if (!titled.hasFamilyTitle || other.hasFamilyTitle) return false;
  return (["gender", "age", "kin"] as const).some(
    (trait) => titled.traits[trait] !== 0 && (titled.traits[trait] & other.traits[trait]) === 0,
  );
}

function isOtherPerson(a: Label, b: Label): boolean {
  if (a.owner && b.owner) {
    const [x, y] = [a.owner, b.owner];
    if (x.name && y.name ? compareNames(x.name, y.name) === "different" : differIn("gender", x.traits, y.traits))
      return true;
  }
  // Mara's mother is not Mara, whatever Mara is.
  const isKin = ({ owner, head }: Label, other: Label): boolean => {
    if (!owner || other.owner || other.head === head) return false;
    if (owner.name)
      return other.name !== undefined && !other.hasFamilyTitle && compareNames(owner.name, other.name) !== "different";
    return owner.stems.join() === other.stems.join();
  };
  const isOtherSpecies = (x: Label, y: Label): boolean =>
    isAnimal(x.head) && isHuman(y.head) && !y.stems.some((word) => x.stems.includes(word));
  return (
    isOtherSpecies(a, b) ||
    isOtherSpecies(b, a) ||
    isKin(a, b) ||
    isKin(b, a) ||
    (["gender", "age", "kin", "side"] as const).some((trait) => differIn(trait, a.traits, b.traits))
  );
}

export function compareDescriptions(r: Entity, c: Entity, comparison: Comparison): Likeness {
  if (r.descriptionAt === undefined || c.descriptionAt === undefined) return NONE;
  const [ours, theirs] = [r.label, c.label];
  const holds = (long: Label, short: Label): boolean =>
    short.stems.length > 0 && short.stems.every((word) => long.stems.includes(word));
  const [hasTheirs, hasOurs] = [holds(ours, theirs), holds(theirs, ours)];
  if (hasTheirs && hasOurs) return { ...NONE, credit: 1, evidence: 1 };
  const { labelFloor, labelFull } = comparison.calibration;
  const isContained = (hasTheirs || hasOurs) && ours.head === theirs.head;
  const raw = comparison.cosine(r.descriptionAt, c.descriptionAt);
  const cosine =
    isContained || raw <= labelFloor ? raw : withoutLift(raw, sharedShare(new Set(ours.stems), new Set(theirs.stems)));
  const heads = [ours.head, theirs.head];
  const mayBeSame = r.kind === "character" && heads.some(isPlainNoun) && !heads.some(isAnimal);
  const least = isContained ? CREDIT.contained : mayBeSame ? CREDIT.plainPerson : 0;
  const credit = least + (1 - least) * ramp(cosine, labelFloor, labelFull);
  const evidence = 0.6 * ramp(raw, labelFloor, 1);
  if (differIn("colour", ours.traits, theirs.traits))
    return { ...NONE, credit, ceiling: CREDIT.contrary, note: "another colour" };
  if (r.kind !== "character" && areOpposite(ours.sides, theirs.sides))
    return { ...NONE, credit, ceiling: CREDIT.contrary, note: "the opposite" };
  const isRoleLeftOut = mayBeSame && !isPlainNoun(ours.head) && isPlainNoun(theirs.description);
  if (isRoleLeftOut) return { ...NONE, credit, evidence, ceiling: CREDIT.roleLeftOut, note: "the role is left out" };
  return { ...NONE, credit, evidence, isVague: isContained && hasTheirs };
}
