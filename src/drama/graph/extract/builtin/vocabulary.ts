import { isCharacterNoun } from "../../language/people.js";
import { wordSet } from "../../language/words.js";

export const POSSESSIVES: Set<string> = wordSet("his her its their my your our");
export const SUBJECT_PRONOUNS: Set<string> = wordSet("he she they it we i you");
export const BE: Set<string> = wordSet("is are was were be been being am");
export const AUXILIARIES: Set<string> = wordSet(
  "is are was were am has have had does do did can could will would may might must should",
);
export const PARTICLES: Set<string> = wordSet(
  `up down out off away back over around round forward forwards backward backwards ahead aside along past upward upwards
  downward downwards inside outside again apart together nearby opposite below above underneath`,
);
/** Adverbs that are dropped, since the order of the events already says when each happens. */
export const TIME_WORDS: Set<string> = wordSet(
  `then also finally suddenly meanwhile next later afterwards afterward subsequently eventually first initially now soon
  still just immediately simultaneously however thus therefore both all`,
);

export const COLLECTIVES: Set<string> = wordSet(
  "group pair couple crowd flock herd pack team bunch row line number one two three some several each all both",
);
export const BODY_PARTS: Set<string> = wordSet(
  `head face eye eyebrow brow forehead temple nose mouth lip tooth teeth tongue cheek chin jaw ear hair neck throat shoulder
  arm elbow wrist hand palm fist finger thumb chest stomach belly waist back hip leg knee lap foot feet toe body skin skull
  buttock lung limb tail wing paw claw beak gaze expression voice`,
);
export const CLOTHES: Set<string> = wordSet(
  `shirt t-shirt suit dress gown coat jacket hat cap helmet uniform robe clothes clothing outfit attire top vest sweater
  hoodie skirt shorts pants trousers jeans tie scarf mask glasses sunglasses apron armor armour costume hair beard mustache
  shoe boot glove sleeve headphones goggles`,
);
export const PLACES: Set<string> = wordSet(
  `room boardroom office kitchen bedroom bathroom hall hallway corridor lobby house home apartment villa mansion palace hospital ward
  school classroom library restaurant cafe bar hotel shop store market mall bank factory warehouse garage church temple
  courtroom prison station airport street road alley park garden courtyard yard forest woods jungle field farm desert beach
  cave village city town rooftop balcony basement elevator gym stadium studio laboratory lab cemetery banquet wedding party`,
);
/** Nouns that are part of the action, as in "takes a step", and so are not props (physical things in the story). */
export const ABSTRACT_NOUNS: Set<string> = wordSet(
  `look glance step breath sip bite seat turn smile grin nod shake wave gesture sigh laugh kiss hug punch kick slap blow
  move stance pose way direction side left right front time moment distance contact attention balance control place
  something anything nothing everything word remark question answer truth idea sound noise air ground floor tear bit lot
  puff burst piece edge end middle center centre thing action subtitle set pair swing advantage corner outside surroundings`,
);

/** Objects that are often a verb's subject, but are not characters. */
export const INANIMATE: Set<string> = wordSet(
  `car vehicle truck bus train plane boat ship bike ball door window table light sign text subtitle caption note message
  phone wind rain fire water wave paper mirror letter container powder computer helicopter motor laser monitor drawer color
  ladder trailer tractor scooter number liquor cover thunder coffee flower`,
);

export const REPORTING_VERBS: Set<string> = wordSet(
  `say tell ask claim explain admit confess announce declare insist reply answer warn promise think believe realize realise
  know learn discover notice suspect deny reveal inform shout whisper swear remember state hope fear pretend`,
);
/** The subject of one of these verbs is a character, whatever its noun. */
export const ANIMATE_VERBS: Set<string> = wordSet(
  `say tell ask speak talk shout yell whisper reply smile grin laugh cry weep sigh nod frown glance gaze stare peer watch
  look listen walk stride stroll crawl kneel crouch sit eat drink sip chew grab pick hand give take hug kiss slap punch kick
  throw chase bark think decide refuse agree read write sign examine wear climb put retreat flee leap jump nod pat
  sniff lick bite sleep dance sing`,
);
export const HOLDING_VERBS: Set<string> = wordSet("hold carry grab grip grasp clutch clasp pick take lift seize wield");
export const APPEARANCE_VERBS: Set<string> = wordSet("wear dress clad");

/** Whether a noun in a sentence means a person or a creature. Words that usually do not, such as "head", are excluded. */
export function isAnimateNoun(noun: string): boolean {
  return (
    (isCharacterNoun(noun) || noun.endsWith("-in-law")) && !/^(?:heads?|pairs?|leads|bears|ducks|flies)$/.test(noun)
  );
}

export function hasNoun(nouns: Set<string>, word: string): boolean {
  return nouns.has(word) || (word.endsWith("s") && (nouns.has(word.slice(0, -1)) || nouns.has(word.slice(0, -2))));
}

export function isPlural(noun: string): boolean {
  return /[^sui]s$|(?:^|[^eo]|wo|ce)men$|^(?:people|children|mice|feet|teeth|police)$/.test(noun);
}
