import { isAnimal, isPlainNoun, traitsOf } from "../../language/people.js";
import type { OutlineEntity } from "../outline.js";
import { type Character, described, holdsAll, isMemberOf } from "./coreference.js";
import { genderWordOf } from "./given-names.js";
import type { Mention } from "./mentions.js";
import { isBeing } from "./vocabulary.js";

const MOST_CHARACTERS = 100;
/** Words for the doer and for the recipient of the last deed. */
const PARTS = [/^(?:attacker|assailant|pursuer|former)$/, /^(?:victim|latter)$/];
const genderOf = (words: string): number => traitsOf(words.toLowerCase().split(/[ .]+/), []).gender;
const [MALE, FEMALE] = [genderOf("man"), genderOf("woman")];
const pronounGender = (word: string): number => (/^(?:he|him|his)$/.test(word) ? MALE : FEMALE);
const partsOf = (name: string): string[] =>
  name
    .toLowerCase()
    .replace(/^(?:mrs?|ms|dr|prof|miss)\.? /, "")
    .split(" ");
const agree = (a: number, b: number): boolean => a === 0 || b === 0 || a === b;

/** The caption's characters, and which of them a mention or a pronoun means. */
export class Cast {
  private readonly all: Character[] = [];
  /** Most prominent first. */
  private recent: Character[] = [];
  private lastGroup: Character[] = [];

  labels(): OutlineEntity[] {
    return this.all.map(({ id, role, name }) => ({ id, name: role && name ? `${role} (${name})` : role || name }));
  }

  /** Pronouns go first to a clause's subjects, and then to the others in it. */
  foreground(subjects: readonly Character[], others: readonly Character[]): void {
    this.recent = [...new Set([...subjects, ...others, ...this.recent])];
    if (subjects.length > 1 || subjects[0]?.isMany) this.lastGroup = [...subjects];
    else if (subjects.length > 0 && others.length > 0)
      this.lastGroup = others[0].isMany ? [others[0]] : [subjects[0], others[0]];
  }

  /** `taken` are in the clause already, and so are not meant again. */
  resolve(mention: Mention, taken: readonly Character[]): Character[] {
    const gender = genderOf(
      `${mention.head} ${/^(?:fe)?male\b/.exec(mention.role)?.[0] ?? ""} ${/^m(?:rs?|s|iss)\b/i.exec(mention.name)?.[0] ?? ""}`,
    );
    const free = this.recent.filter((one) => !taken.includes(one) && agree(one.gender, gender));
    const known = mention.name ? this.named(mention, gender) : described(mention, gender, free);
    const byPart =
      mention.article === "the" && !known
        ? this.lastGroup[PARTS.findIndex((part) => part.test(mention.role))]
        : undefined;
    if (byPart && this.lastGroup.length === 2 && !mention.name && !taken.includes(byPart)) return [byPart];
    if (known) {
      if (mention.name.length > known.name.length && !/^\w+\. /.test(mention.name)) known.name = mention.name;
      const isFuller = known.details.length === 0 && mention.details.length > 0 && known.head === mention.head;
      if (!known.role || isFuller || (isPlainNoun(known.head) && known.details.length === 0 && gender > known.gender))
        Object.assign(known, { role: mention.role, head: mention.head, details: mention.details });
      known.gender ||= gender;
      return [known];
    }
    if (mention.isMany && mention.article === "the" && mention.details.every((word) => /^(?:two|three)$/.test(word))) {
      const members = free.filter((one) => !one.isMany && isMemberOf(one, mention.head));
      if (members.length > 1) return members.slice(0, mention.details.includes("two") ? 2 : 4).reverse();
    }
    return this.add(mention, gender || genderOf(genderWordOf(mention.name)));
  }

  pronoun(word: string, taken: readonly Character[]): Character[] {
    if (word === "three")
      return this.recent
        .filter((one) => !taken.includes(one) && !one.isMany)
        .slice(0, 3)
        .reverse();
    if (/^(?:they|them|two)$/.test(word)) {
      const [latest] = this.recent;
      if (word === "they" && latest?.gender === 0 && isPlainNoun(latest.head) && !this.lastGroup.includes(latest))
        return [latest];
      const group = this.lastGroup.length > 0 || word === "them" ? this.lastGroup : this.recent.slice(0, 2);
      if (!group.some((one) => taken.includes(one))) return group;
      return word === "two" ? this.recent.filter((one) => !taken.includes(one)).slice(0, 2) : [];
    }
    const free = this.recent.filter((one) => !taken.includes(one) && !one.isMany);
    if (word === "it")
      return this.recent
        .slice(0, taken.length === 0 ? 2 : 1)
        .filter(
          (one) => free.includes(one) && !one.gender && (isAnimal(one.head) || (one.head !== "" && !isBeing(one.head))),
        )
        .slice(0, 1);
    const gender = pronounGender(word);
    const fitting = free.filter((one) => agree(one.gender, gender));
    const found =
      free.slice(0, 2).find((one) => one.gender === gender) ??
      fitting.find(({ head }) => !isAnimal(head)) ??
      fitting[0];
    if (found) found.gender = gender;
    const role = gender === MALE ? "man" : "woman";
    return found ? [found] : this.add({ name: "", role, head: role, details: [], article: "a", isMany: false }, gender);
  }

  labelled({ name, role, article }: Mention): Character[] {
    return this.all.filter((one) => (name ? one.name === name : article === "the" && one.role === role)).slice(0, 1);
  }

  /** Whether a pronoun could mean this character. */
  fits(character: Character, pronoun: string): boolean {
    return /^(?:them|it)$/.test(pronoun) || agree(character.gender, pronounGender(pronoun));
  }

  knows(pronoun: string): boolean {
    return this.all.some((one) => this.fits(one, pronoun));
  }

  private named(mention: Mention, gender: number): Character | undefined {
    const parts = partsOf(mention.name);
    const isPartOf = (one: Character): boolean =>
      one.name !== "" &&
      agree(one.gender, gender) &&
      (holdsAll(partsOf(one.name), parts) || (!one.name.includes(" ") && holdsAll(parts, partsOf(one.name))));
    return (
      this.recent.find(({ name }) => name === mention.name) ??
      this.recent.find(isPartOf) ??
      this.recent.find(({ name, role }) => !name && role === mention.role && mention.article === "the")
    );
  }

  private add(mention: Omit<Mention, "end">, gender: number): Character[] {
    if (this.all.length >= MOST_CHARACTERS) return [];
    const { name, role, head, details, article, isMany } = mention;
    const character = { id: `c${this.all.length + 1}`, name, role, head, details, article, isMany, gender };
    this.all.push(character);
    this.recent.push(character);
    return [character];
  }
}
