import { lookUp } from "../../language/lexicon.js";
import { wordSet } from "../../language/words.js";

/** Stop words of other languages, one list per language, without those that are also common in English. */
const FOREIGN_STOP_WORDS = [
  "le la les un une des du de et est dans sur il elle ils qui que avec pour au aux se sa ses puis vers homme femme porte",
  "der die das ein eine einen einem einer und ist mit auf den dem zu sie er sich nicht von im aus dann mann frau",
  "el la los las un una de del y en que con se su sus por para al es está luego hacia hombre mujer",
  "o os um uma de da dos e em na que com se para ele ela seu sua não homem mulher",
  "il lo la gli le un uno una di del della e è che con si per nel nella sul poi uomo donna",
  "de het een en van op met naar zijn haar hij zij ze niet dan uit vrouw",
  "en ett et och og är er på med som han hon hun till til av af den det",
  "w z ze na się nie jest że po od jej jego se je v ve mężczyzna kobieta muž žena",
  "bir ve bu ile için sonra da de adam kadın doğru",
  "seorang yang dan di ke dari dengan itu ini dia lalu pria wanita",
  "một và của người là trong với đang vào ra cô anh ông không",
  "и в на с со не он она они что к по из за у его её ее а затем і з та він вона мужчина женщина человек",
  "ο η το και του της την τον με σε στο στην ένας μια ένα να",
  "في من على إلى و ثم مع عن هو هي رجل امرأة الرجل المرأة در به از را که یک",
  "את של על עם אל הוא היא לא גבר אישה",
  "एक और है हैं में से को का की के पर वह",
].map(wordSet);
/** The same for Chinese, Japanese, Korean and Thai, which are counted by character. */
const COMMON_CHARACTERS = new Set(
  `的了在是一不人他她们們这這那个個有和与着著把被到上下中里来來去说說看走出入进進开開门門男女子手头頭后後前向对對地大小打拿起
  のにはをがとでてたしるいますかな이가은는을를에의고다서한자하านรอกเงม่้`.replace(/\s/g, ""),
);
const RUSSIAN_OR_ARABIC_WORD = /^(?:\p{sc=Cyrl}{2,20}(?:[еиаяую]т|ся|[ыи]й|ая|ую|ого|ами|ал|ила?|ть)|ال\p{L}{2,12})$/u;
const CJK_OR_THAI = String.raw`\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}`;
const WORD_OR_CHARACTER = new RegExp(String.raw`([${CJK_OR_THAI}])|(?:(?![${CJK_OR_THAI}])[\p{L}\p{M}])+`, "gu");

const ENGLISH_STOP_WORDS = wordSet("the and of to with at his her she they it is are from into then him");
const ENGLISH_MARKERS = /\b(?:the|and|with|his)\b/gi;
/** A text with an English marker at least once in this many characters is English. */
const CHARS_PER_MARKER = 60;
const MIN_STOP_WORD_SHARE = 0.15;
/** Above this share, the text is only a list of stop words. */
const MAX_STOP_WORD_SHARE = 0.85;
/** How many words one character counts as, in a script that is counted by character. */
const CHARACTER_WEIGHT = 0.5;

/**
 * Whether a text is mostly prose in another language, judging by its share of that language's stop words. Gibberish is
 * not foreign prose, so that such a caption gets a reward of 0 and not an error.
 */
export function isForeignProse(text: string): boolean {
  // Fast path for ordinary English.
  if ((text.match(ENGLISH_MARKERS)?.length ?? 0) > text.length / CHARS_PER_MARKER) return false;
  const narration = text.replace(/"[^"]{0,600}"/g, " ");
  const units = [...(/\p{L}/u.test(narration) ? narration : text).toLowerCase().matchAll(WORD_OR_CHARACTER)];
  const characters = units.filter((unit) => unit[1]).map(([unit]) => unit);
  const words = units.filter((unit) => !unit[1]).map(([unit]) => unit);
  const englishWords = words.filter((word) => lookUp(word).tags.size > 0);
  const size = words.length + CHARACTER_WEIGHT * characters.length;
  if (englishWords.length >= 0.8 * size) return false;
  if (CHARACTER_WEIGHT * characters.length > 2 * englishWords.length && isVaried(characters)) {
    const common = characters.filter((character) => COMMON_CHARACTERS.has(character));
    if (new Set(common).size >= 2 && common.length >= 0.1 * characters.length) return true;
  }
  const englishCount = words.filter((word) => ENGLISH_STOP_WORDS.has(word)).length;
  return FOREIGN_STOP_WORDS.some((language) => {
    const common = words.filter((word) => language.has(word) || RUSSIAN_OR_ARABIC_WORD.test(word));
    const share = common.length / words.length;
    const isNatural = share >= MIN_STOP_WORD_SHARE && share <= MAX_STOP_WORD_SHARE;
    return isNatural && new Set(common).size >= 2 && common.length > 2 * englishCount && isVaried(words);
  });
}

/** Whether the start of a text has enough distinct words to be prose, and not a few words repeated. */
function isVaried(units: readonly string[]): boolean {
  const opening = units.slice(0, 30);
  return opening.length >= 3 && new Set(opening).size > 0.35 * opening.length;
}
