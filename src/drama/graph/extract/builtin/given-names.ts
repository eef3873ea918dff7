import { wordSet } from "../../language/words.js";

const MEN = wordSet(
  `aaron adam adrian aiden alan albert alexander andrew anthony arthur ben benjamin bill bob brandon brian bruce caleb carl carlos
  charles christopher daniel david derek dominic dylan edward eric ethan evan ezra felix frank gabriel gary george gordon greg harry
  henry hugo ian isaac ivan jack jacob jake james jason jeff jeremy jim joe john jonathan joseph josh joshua julian justin keith
  kevin kyle leo liam logan louis luca lucas luke marcus mark martin mason matt matthew michael mike nathan nicholas nick noah
  oliver oscar owen patrick paul peter philip richard robert roger ryan samuel scott sean sebastian simon stephen steve steven
  theo theodore thomas tim timothy tom tony victor vincent walter will william`,
);

const WOMEN = wordSet(
  `abigail alice amber amy ann anna anne audrey beth betty carol caroline catherine charlotte chloe claire daisy diana eleanor
  elizabeth ellen emily emma eve evelyn grace hannah hazel helen holly irene iris isabel ivy jane janet jennifer jenny jill joan
  judy julie karen kate katherine katie kelly lauren leah lily lina linda lisa lucy luna madison margaret marie mary megan mia
  michelle molly nancy naomi natalie nicole nina rachel rose ruby ruth sally sarah scarlett sophie stephanie susan tina violet
  vivian wendy zoe`,
);

/** Returns "man" or "woman" for a common Western given name, and otherwise "". */
export function genderWordOf(name: string): string {
  const given = name.toLowerCase().split(" ")[0];
  if (MEN.has(given)) return "man";
  // Most names that end in "a" are female, but pinyin names of either gender end in hua, jia or xia.
  return WOMEN.has(given) || /..(?:[^xj]ia|[rldts]a)$/.test(given) ? "woman" : "";
}
