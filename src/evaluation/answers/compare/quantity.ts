import { findUnit, SCALES } from "../units.js";

export interface Quantity {
  /** The numeric part, as LaTeX. */
  value: string;
  /** Such as "length^1 time^-1". Empty where no unit is known. */
  dimension: string;
  /** The unit's size in the base unit of its dimension, as LaTeX. */
  size: string;
  /** The other words, such as "apples" or "east". */
  nouns: string[];
}

/** Words that change the meaning of the number before them, and so cannot be dropped like a unit or a noun. */
const MODIFIER =
  /^(?:not|or|and|more|less|fewer|than|least|most|plus|minus|times|over|squared|cubed|factorial|root|hal(?:f|ves)|thirds?|quarters?|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths?|dozens?|mod|wrong|incorrect|maybe|perhaps|abcd?|.*(?:以上|以下|不|分之).*)$/i;
const POWERS: Record<string, number> = { square: 2, sq: 2, 平方: 2, cubic: 3, cu: 3, 立方: 3 };
const TOKEN = /\s*(平方|立方|[万亿每%°/]|\\cdot|\p{Script=Han}+|[a-zA-Z]+)\.?(?:\^\{?(-?\d)\}?)?/uy;
const UNIT_START = /(?<=[\d})!]|\\pi)(?= ?[%°\p{Script=Han}a-zA-Z])|(?<=[a-z])(?=°| [a-z]{4})/gu;

/** Splits a value from the unit and the nouns that follow it. */
export function parseQuantity(answer: string): Quantity {
  const text = answer
    .replace(/(?<=\d)(?:\^\{? ?)?(?:st|nd|rd|th)\b\}?/, "")
    .replace(/(?:°|degrees?) ?(?:C|[cC]elsius)$/, " celsius")
    .replace(/(?:°|degrees?) ?(?:F|[fF]ahrenheit)$/, " fahrenheit")
    .replace(/ ?(?<![a-z])(mph|kph)$/, (_, speed) => (speed === "mph" ? " mi/h" : " km/h"))
    .replace(/\b([a-z]{2,}) squared$/, "$1^2")
    .replace(/\b([a-z]{2,}) cubed$/, "$1^3")
    .replace(
      /^(\d+)° ?(\d+)'(?: ?([\d.]+)(?:''|"))?$/,
      (_, whole, minutes, seconds = 0) => `(${whole}+${minutes}/60+${seconds}/3600)°`,
    )
    .replace(/(?<= dollars?) (?:per |an? |\/).*/, "")
    .replace(/(?<=\d) ?\\Omega$/, " ohm")
    .replace("per cent", "percent");
  const compound = /^(\d+ ?[a-z]+) (\d+ ?[a-z]+)$/.exec(text)?.slice(1).map(parseQuantity);
  if (compound?.[0].dimension && compound[0].dimension === compound[1].dimension) {
    const [large, small] = compound;
    return { ...large, value: `${large.value}+\\frac{${small.value}\\cdot ${small.size}}{${large.size}}` };
  }
  for (const { index } of text.matchAll(UNIT_START)) {
    const [value, tail] = [text.slice(0, index), text.slice(index)];
    const letters = value.replace(/\\[a-z]+|(?<=\d)e(?=[-+]?\d)/g, "");
    // "5m" and "x^2 m" are products and have no unit. In "sin 30°" the degrees belong to the angle.
    if (/^[a-zA-Z](?![a-zA-Z/])/.test(tail) || /[a-zA-Z]{3}|[°%]/.test(letters)) continue;
    if (/[a-zA-Z]/.test(letters) && !/^°| [a-z]{4}/.test(tail)) continue;
    if (/^ ?°/.test(tail) && /\\(?:sin|cos|tan|cot|sec|csc)/.test(value)) continue;
    const quantity = parseUnits(value, tail);
    if (quantity) return quantity;
  }
  return { value: text, dimension: "", size: "1", nouns: [] };
}

/** Parses the words after a number as units, scales and nouns. Returns undefined if any word is none of those. */
function parseUnits(number: string, tail: string): Quantity | undefined {
  const quantity: Quantity = { value: number, dimension: "", size: "1", nouns: [] };
  const powers = new Map<string, number>();
  let [sign, power] = [1, 1];
  for (let index = 0; index < tail.length; index = TOKEN.lastIndex) {
    TOKEN.lastIndex = index;
    const [spaced, word, exponent] = TOKEN.exec(tail) ?? [];
    if (!spaced || !word || MODIFIER.test(word)) return undefined;
    const isPreposition = word === "in" && /^ \w/.test(tail.slice(TOKEN.lastIndex));
    const unit = quantity.nouns.length > 0 || isPreposition ? undefined : findUnit(word);
    const scale = SCALES.get(word.toLowerCase());
    if (scale) quantity.value = `(${quantity.value})\\cdot 10^{${scale}}`;
    else if (["per", "/", "每"].includes(word)) sign = -1;
    else if (Object.hasOwn(POWERS, word)) power = POWERS[word];
    else if (unit) {
      const total = sign * power * Number(exponent ?? 1);
      powers.set(unit.dimension, (powers.get(unit.dimension) ?? 0) + total);
      quantity.size += `\\cdot(${unit.size})^{${total}}`;
      power = 1;
    } else if (/\p{Script=Han}/u.test(word) || (spaced[0] === " " && /^(?=.*[aeiou]).{3}|^(?:in|of|to)$/i.test(word))) {
      quantity.nouns.push(word.toLowerCase().replace(/s$/, ""));
    } else if (word !== "\\cdot" && quantity.nouns.length === 0) return undefined;
  }
  const dimensions = Array.from(powers, (entry) => entry.join("^"));
  return { ...quantity, dimension: dimensions.sort().join(" ") };
}
