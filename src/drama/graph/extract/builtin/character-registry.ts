import { isAnimal, isGenericNoun, traitsOf } from "../../language/people.js";
import type { OutlineEntity } from "../outline.js";
import { type Character, containsAll, findByDescription, isMemberOf } from "./coreference.js";
import { genderWordOf } from "./given-names.js";
import type { Mention } from "./mentions.js";
import { isAnimateNoun } from "./vocabulary.js";

const MAX_CHARACTERS = 100;
/** The first pattern matches nouns for whoever acted in the last event, and the second for whoever was acted on. */
const ROLE_NOUNS = [/^(?:attacker|assailant|pursuer|former)$/, /^(?:victim|latter)$/];
/** Returns a bit mask: `MALE`, `FEMALE`, or 0 if the words do not tell. */
const genderOf = (words: string): number => traitsOf(words.toLowerCase().split(/[ .]+/), []).gender;
const [MALE, FEMALE] = [genderOf("man"), genderOf("woman")];
const pronounGender = (word: string): number => (/^(?:he|him|his)$/.test(word) ? MALE : FEMALE);
const nameParts = (name: string): string[] =>
  name
    .toLowerCase()
    .replace(/^(?:mrs?|ms|dr|prof|miss)\.? /, "")
    .split(" ");
const gendersAgree = (a: number, b: number): boolean => a === 0 || b === 0 || a === b;

/** Keeps a caption's characters, and resolves each mention or pronoun to one of them. */
export class CharacterRegistry {
  private readonly all: Character[] = [];
  /** Ordered by salience: the most recent subjects come first. */
  private recent: Character[] = [];
  /** Whom "they" would mean. */
  private lastGroup: Character[] = [];

  labels(): OutlineEntity[] {
    return this.all.map(({ id, role, name }) => ({ id, name: role && name ? `${role} (${name})` : role || name }));
  }

  /** Makes a clause's characters the likeliest referents of later pronouns, its subjects first. */
  markSalient(subjects: readonly Character[], others: readonly Character[]): void {
    this.recent = [...new Set([...subjects, ...others, ...this.recent])];
    if (subjects.length > 1 || subjects[0]?.isMany) this.lastGroup = [...subjects];
    else if (subjects.length > 0 && others.length > 0)
      this.lastGroup = others[0].isMany ? [others[0]] : [subjects[0], others[0]];
  }

  /** Finds or creates the characters that a mention means. `taken` are already in the clause, and so are excluded. */
  resolve(mention: Mention, taken: readonly Character[]): Character[] {
    const modifier = /^(?:fe)?male\b/.exec(mention.role)?.[0] ?? "";
    const title = /^m(?:rs?|s|iss)\b/i.exec(mention.name)?.[0] ?? "";
    const gender = genderOf(`${mention.head} ${modifier} ${title}`);
    const available = this.recent.filter(
      (character) => !taken.includes(character) && gendersAgree(character.gender, gender),
    );
    const known = mention.name ? this.findByName(mention, gender) : findByDescription(mention, gender, available);
    const byRole =
      mention.article === "the" && !known
        ? this.lastGroup[ROLE_NOUNS.findIndex((pattern) => pattern.test(mention.role))]
        : undefined;
    if (byRole && this.lastGroup.length === 2 && !mention.name && !taken.includes(byRole)) return [byRole];
    if (known) {
      if (mention.name.length > known.name.length && !/^\w+\. /.test(mention.name)) known.name = mention.name;
      const isFuller = known.details.length === 0 && mention.details.length > 0 && known.head === mention.head;
      if (!known.role || isFuller || (isGenericNoun(known.head) && known.details.length === 0 && gender > known.gender))
        Object.assign(known, { role: mention.role, head: mention.head, details: mention.details });
      known.gender ||= gender;
      return [known];
    }
    if (mention.isMany && mention.article === "the" && mention.details.every((word) => /^(?:two|three)$/.test(word))) {
      const members = available.filter((character) => !character.isMany && isMemberOf(character, mention.head));
      if (members.length > 1) return members.slice(0, mention.details.includes("two") ? 2 : 4).reverse();
    }
    return this.add(mention, gender || genderOf(genderWordOf(mention.name)));
  }

  /** Finds the characters that a pronoun means. "He" or "she" creates one if no known character fits. */
  resolvePronoun(word: string, taken: readonly Character[]): Character[] {
    const available = this.recent.filter((character) => !taken.includes(character) && !character.isMany);
    if (word === "three") return available.slice(0, 3).reverse();
    if (/^(?:they|them|two)$/.test(word)) {
      const [latest] = this.recent;
      if (word === "they" && latest?.gender === 0 && isGenericNoun(latest.head) && !this.lastGroup.includes(latest))
        return [latest];
      const group = this.lastGroup.length > 0 || word === "them" ? this.lastGroup : this.recent.slice(0, 2);
      if (!group.some((character) => taken.includes(character))) return group;
      return word === "two" ? this.recent.filter((character) => !taken.includes(character)).slice(0, 2) : [];
    }
    if (word === "it") {
      const isNonHuman = ({ head }: Character): boolean => isAnimal(head) || (head !== "" && !isAnimateNoun(head));
      const latest = this.recent.slice(0, taken.length === 0 ? 2 : 1);
      return latest
        .filter((character) => available.includes(character) && !character.gender && isNonHuman(character))
        .slice(0, 1);
    }
    const gender = pronounGender(word);
    const fitting = available.filter((character) => gendersAgree(character.gender, gender));
    const found =
      available.slice(0, 2).find((character) => character.gender === gender) ??
      fitting.find(({ head }) => !isAnimal(head)) ??
      fitting[0];
    if (found) found.gender = gender;
    const role = gender === MALE ? "man" : "woman";
    return found ? [found] : this.add({ name: "", role, head: role, details: [], article: "a", isMany: false }, gender);
  }

  /** The known character with exactly this name or role, if any. It changes nothing. */
  findByLabel({ name, role, article }: Mention): Character[] {
    return this.all
      .filter((character) => (name ? character.name === name : article === "the" && character.role === role))
      .slice(0, 1);
  }

  /** Whether a pronoun could mean this character. */
  fits(character: Character, pronoun: string): boolean {
    return /^(?:them|it)$/.test(pronoun) || gendersAgree(character.gender, pronounGender(pronoun));
  }

  /** Whether a pronoun could mean any known character. */
  knows(pronoun: string): boolean {
    return this.all.some((character) => this.fits(character, pronoun));
  }

  private findByName(mention: Mention, gender: number): Character | undefined {
    const parts = nameParts(mention.name);
    const isPartOf = (character: Character): boolean =>
      character.name !== "" &&
      gendersAgree(character.gender, gender) &&
      (containsAll(nameParts(character.name), parts) ||
        (!character.name.includes(" ") && containsAll(parts, nameParts(character.name))));
    return (
      this.recent.find(({ name }) => name === mention.name) ??
      this.recent.find(isPartOf) ??
      this.recent.find(({ name, role }) => !name && role === mention.role && mention.article === "the")
    );
  }

  private add(mention: Omit<Mention, "end">, gender: number): Character[] {
    if (this.all.length >= MAX_CHARACTERS) return [];
    const { name, role, head, details, article, isMany } = mention;
    const character = { id: `c${this.all.length + 1}`, name, role, head, details, article, isMany, gender };
    this.all.push(character);
    this.recent.push(character);
    return [character];
  }
}
