import { areOpposite } from "../../language/antonyms.js";
import { wordOverlap } from "../../language/content-words.js";
import type { Label } from "../../language/labels.js";
import { compareNames, type NameMatch } from "../../language/names.js";
import { differIn, isAnimal, isGenericNoun, isHuman } from "../../language/people.js";
import { ramp } from "../thresholds.js";
import { type Comparison, discountOverlap } from "./comparison.js";
import type { Entity } from "./prepare-graph.js";

/** The result of comparing two entities' labels: their texts in a scene graph, such as "Heiress (Mara)" or "red cup". */
export interface LabelMatch {
  /** How alike the labels are, from 0 to 1. Events that the two entities share can raise it. */
  credit: number;
  /** How sure the pairing is. It helps to choose between pairs, but earns no credit. */
  confidence: number;
  note: string | null;
  /** The candidate's label is only part of the reference's, so it may fit other entities too. */
  isVague: boolean;
  /** Nothing in the labels rules out that they are the same person, however dissimilar they are. */
  mayBeSamePerson: boolean;
  /** The two labels have the same personal name. */
  isByName: boolean;
  /** Multiplies the final credit, for a mismatch that shared events cannot make up for. */
  penaltyFactor: number;
}

/** The credit for each way in which two labels may nearly match. */
const CREDIT = {
  nameLeftOut: 0.45,
  partialName: 0.98,
  unrelatedRole: 0.9,
  /** One description has all the other's words, as with "tall guard" and "guard". */
  contained: 0.95,
  genericPerson: 0.5,
  roleLeftOut: 0.8,
  contrary: 0.5,
  otherKind: 0.8,
};

const NO_MATCH: LabelMatch = {
  credit: 0,
  confidence: 0,
  note: null,
  isVague: false,
  mayBeSamePerson: false,
  isByName: false,
  penaltyFactor: 1,
};

/** Compares a candidate's character, prop or scene (`c`) with the reference's (`r`), by their labels alone. */
export function compareLabels(r: Entity, c: Entity, comparison: Comparison): LabelMatch {
  if (r.kind !== c.kind) {
    // Extractors differ on whether a dog is a character or a prop.
    const isSame = r.label.stems.length > 0 && r.label.stems.join() === c.label.stems.join();
    return isSame
      ? { ...NO_MATCH, credit: 1, penaltyFactor: CREDIT.otherKind, note: `listed as a ${c.kind}` }
      : NO_MATCH;
  }
  // A confidence above 1 lets identical text win a tie with any other perfect match.
  if (r.text === c.text) return { ...NO_MATCH, credit: 1, confidence: 1.01 };
  const [ref, cand] = [r.label, c.label];
  if (ref.isSeveral !== cand.isSeveral) return NO_MATCH;
  const names = r.kind === "character" ? matchNames(r, c, comparison) : undefined;
  if (names === "different") return NO_MATCH;
  const isOtherGender = r.kind === "character" && differIn("gender", ref.traits, cand.traits);
  if (names === "transposed") return { ...NO_MATCH, credit: 1, confidence: 1 };
  if (names === "same" || names === "partial") {
    // A shared surname is not enough: Mr. Gu is not Miss Gu, and CEO Gu is not Grandpa Gu.
    if (
      names === "partial" &&
      (isOtherGender || hasConflictingFamilyTitle(ref, cand) || hasConflictingFamilyTitle(cand, ref))
    )
      return NO_MATCH;
    const hasRoles = ref.description && cand.description && ref.name && cand.name;
    const role = hasRoles ? compareDescriptions(r, c, comparison).credit : 1;
    const credit =
      (names === "same" ? 1 : CREDIT.partialName) * (CREDIT.unrelatedRole + (1 - CREDIT.unrelatedRole) * role);
    const isVague = names === "partial";
    return { ...NO_MATCH, credit, confidence: isVague ? 0.7 : 1, isVague, isByName: true };
  }
  if (r.kind === "character" && isOtherPerson(ref, cand)) return NO_MATCH;
  const byRole = { ...compareDescriptions(r, c, comparison), mayBeSamePerson: r.kind === "character" };
  if (!ref.name) return byRole;
  const penaltyFactor = byRole.penaltyFactor * CREDIT.nameLeftOut;
  return { ...byRole, penaltyFactor, confidence: byRole.confidence / 2, note: "the name is left out" };
}

/** Undefined if one label has no name. `transposed` means that one is written `Name (Role)` in place of `Role (Name)`. */
function matchNames(r: Entity, c: Entity, comparison: Comparison): NameMatch | "transposed" | undefined {
  const [ref, cand] = [r.label, c.label];
  const agree = (a: Label["name"], b: Label["name"]): NameMatch | undefined => {
    const match = a && b && compareNames(a, b);
    return match === "same" || match === "partial" ? match : undefined;
  };
  if (!ref.name || !cand.name)
    return agree(ref.name ?? ref.possibleName, cand.name) ?? agree(ref.name, cand.possibleName);
  const match = compareNames(ref.name, cand.name);
  // Spelling cannot match 汤姆 to Tom, but a multilingual embedder can.
  if (match === "unknown") {
    const cosine = comparison.cosine(r.nameAt as number, c.nameAt as number);
    return cosine >= (1 + comparison.calibration.labelFull) / 2 ? "same" : "different";
  }
  if (match !== "different") return match;
  const [forwards, backwards] = [agree(ref.name, cand.possibleName), agree(ref.possibleName, cand.name)];
  const isTransposed = (forwards && (backwards || !ref.description)) || (backwards && !cand.description);
  return isTransposed ? "transposed" : "different";
}

/** Whether `titled` has a family title, such as Grandpa, whose gender, age or kinship `other` does not share. */
function hasConflictingFamilyTitle(titled: Label, other: Label): boolean {
  if (!titled.hasFamilyTitle || other.hasFamilyTitle) return false;
  return (["gender", "age", "kin"] as const).some(
    (trait) => titled.traits[trait] !== 0 && (titled.traits[trait] & other.traits[trait]) === 0,
  );
}

/** Whether two labels must be different people: by owner, species, gender, age, kinship, or hero and villain. */
function isOtherPerson(a: Label, b: Label): boolean {
  if (a.owner && b.owner) {
    const [x, y] = [a.owner, b.owner];
    if (x.name && y.name ? compareNames(x.name, y.name) === "different" : differIn("gender", x.traits, y.traits))
      return true;
  }
  // "Mara's mother" is never Mara.
  const isDescribedAsRelativeOf = ({ owner, head }: Label, other: Label): boolean => {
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
    isDescribedAsRelativeOf(a, b) ||
    isDescribedAsRelativeOf(b, a) ||
    (["gender", "age", "kin", "side"] as const).some((trait) => differIn(trait, a.traits, b.traits))
  );
}

/** Compares the parts of two labels that are not names, by shared words and by embedding. */
export function compareDescriptions(r: Entity, c: Entity, comparison: Comparison): LabelMatch {
  if (r.descriptionAt === undefined || c.descriptionAt === undefined) return NO_MATCH;
  const [ref, cand] = [r.label, c.label];
  const contains = (long: Label, short: Label): boolean =>
    short.stems.length > 0 && short.stems.every((word) => long.stems.includes(word));
  const [refContainsCand, candContainsRef] = [contains(ref, cand), contains(cand, ref)];
  if (refContainsCand && candContainsRef) return { ...NO_MATCH, credit: 1, confidence: 1 };
  const { labelFloor, labelFull } = comparison.calibration;
  const isContained = (refContainsCand || candContainsRef) && ref.head === cand.head;
  const raw = comparison.cosine(r.descriptionAt, c.descriptionAt);
  const cosine =
    isContained || raw <= labelFloor ? raw : discountOverlap(raw, wordOverlap(new Set(ref.stems), new Set(cand.stems)));
  const heads = [ref.head, cand.head];
  const mayBeSame = r.kind === "character" && heads.some(isGenericNoun) && !heads.some(isAnimal);
  const minCredit = isContained ? CREDIT.contained : mayBeSame ? CREDIT.genericPerson : 0;
  const credit = minCredit + (1 - minCredit) * ramp(cosine, labelFloor, labelFull);
  const confidence = 0.6 * ramp(raw, labelFloor, 1);
  if (differIn("colour", ref.traits, cand.traits))
    return { ...NO_MATCH, credit, penaltyFactor: CREDIT.contrary, note: "another colour" };
  if (r.kind !== "character" && areOpposite(ref.antonyms, cand.antonyms))
    return { ...NO_MATCH, credit, penaltyFactor: CREDIT.contrary, note: "the opposite" };
  const isRoleLeftOut = mayBeSame && !isGenericNoun(ref.head) && isGenericNoun(cand.description);
  if (isRoleLeftOut)
    return { ...NO_MATCH, credit, confidence, penaltyFactor: CREDIT.roleLeftOut, note: "the role is left out" };
  return { ...NO_MATCH, credit, confidence, isVague: isContained && refContainsCand };
}
