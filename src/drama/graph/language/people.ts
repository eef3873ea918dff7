import { wordSet } from "./words.js";

const MALE = `man men male boy guy gentleman gentlemen lad fellow bloke chap dude father dad daddy papa son brother husband
  boyfriend fiance groom bridegroom uncle nephew grandfather grandpa grandson stepfather stepson stepbrother king prince
  emperor lord sir mr mister monk waiter widower policeman businessman fisherman salesman swordsman schoolboy cowboy`;

const FEMALE = `woman women female girl lady ladies gal lass mother mom mum mommy mama daughter sister wife girlfriend fiancee
  bride aunt auntie niece grandmother grandma granny granddaughter stepmother stepdaughter stepsister queen princess empress
  mrs ms miss madam madame nun waitress actress heiress hostess mistress maid nanny widow witch concubine heroine goddess
  policewoman businesswoman saleswoman schoolgirl housewife ballerina`;

const OTHER_PEOPLE = `person people individual figure character someone somebody stranger adult child children kid baby infant
  toddler teen teenager youth youngster elder senior couple pair duo trio group crowd family team audience lead protagonist
  antagonist hero villain narrator rival enemy opponent friend companion partner lover spouse sibling parent cousin twin
  relative neighbor neighbour guest visitor host owner boss employer employee colleague coworker subordinate assistant
  secretary manager director executive ceo president chairman chairwoman chief leader head heir tycoon billionaire
  servant butler housekeeper driver chauffeur guard bodyguard officer cop police detective inspector sheriff agent spy
  soldier warrior knight general captain commander sergeant pilot sailor pirate thief robber burglar thug gangster
  kidnapper killer assassin attacker intruder criminal suspect prisoner inmate captive hostage victim witness lawyer
  attorney judge doctor physician surgeon nurse medic paramedic patient teacher professor tutor coach mentor master student
  pupil classmate disciple apprentice intern clerk cashier receptionist shopkeeper vendor seller merchant customer client
  shopper diner chef cook baker bartender barista server worker laborer farmer hunter mechanic engineer scientist
  reporter journalist photographer artist painter singer dancer musician performer actor model player athlete runner
  rider motorcyclist drummer newcomer cyclist biker swimmer skater fighter boxer referee passenger pedestrian passerby bystander onlooker spectator
  traveler traveller tourist villager resident landlord landlady tenant beggar priest wizard magician minister official
  staff attendant cleaner janitor courier messenger firefighter astronaut clown follower henchman member`;

const CREATURES =
  "creature beast monster alien robot ghost spirit demon giant dwarf elf fairy troll zombie vampire snowman";

const ANIMALS = `animal dragon dinosaur dog puppy cat kitten bird chick chicken hen rooster duck duckling goose owl eagle parrot penguin horse pony
  donkey cow bull calf sheep lamb goat pig piglet hog ostrich rabbit bunny mouse mice rat hamster squirrel fox wolf wolves bear cub panda
  lion tiger leopard monkey ape gorilla elephant deer camel giraffe zebra raccoon otter seal fish shark whale dolphin octopus
  crab turtle frog lizard snake crocodile spider insect bee ant butterfly`;

const CHARACTER_NOUNS = wordSet(`${MALE} ${FEMALE} ${OTHER_PEOPLE} ${CREATURES} ${ANIMALS}`);

/** Whether a lower-case word is a noun for a person or a creature. */
export function isCharacterNoun(word: string): boolean {
  return CHARACTER_NOUNS.has(word) || CHARACTER_NOUNS.has(word.replace(/s$/, "")) || /^.{5,}m[ae]n$/.test(word);
}

const GENERIC_NOUNS = wordSet("man guy male fellow gentleman woman lady female person individual figure someone");
const ANIMAL_NOUNS = wordSet(ANIMALS);

/** Whether a noun gives at most someone's gender, so that it is compatible with any role. */
export function isGenericNoun(word: string): boolean {
  return GENERIC_NOUNS.has(word) || /^(?:[男女][子人士性]?|人)$/.test(word);
}

export function isAnimal(word: string): boolean {
  return ANIMAL_NOUNS.has(word.replace(/s$/, "")) || /[狗犬猫鸟鸡鸭猪羊马牛熊猴兔鼠狼虫鱼兽龙象]$|动物/.test(word);
}

const HUMAN_NOUNS = wordSet(`${MALE} ${FEMALE} ${OTHER_PEOPLE}`);

export function isHuman(word: string): boolean {
  return !isAnimal(word) && (HUMAN_NOUNS.has(word) || (CHINESE_ROLE.test(word) && !/[物怪]$/.test(word)));
}

/** Matches the ending of a Chinese word for a person or a creature. */
export const CHINESE_ROLE =
  /(?:[亲婿人员者师孩童士兵官警客主仆佣夫妇母父妈爸爷奶叔姨姐妹哥弟妻贼犯匪徒长友众狗犬猫鸟鸡鸭猪羊熊猴兔鼠狼虫鱼兽怪]|[男女孩儿妻汉胖瘦个伙太王公]子|[男女学医先]生|[男女]$|女儿|姑娘|总裁|老板|保镖|保安|管家|助理|经理|秘书|司机|千金|太太|同事|同学|同伴|少年|青年|新娘|新郎|皇帝|皇后|医|手|头|配|角|物)$/;

interface TraitValue {
  words: Set<string>;
  chinese: RegExp;
}

const value = (words: string, chinese: RegExp): TraitValue => ({ words: wordSet(words), chinese });

/** Each trait's values; `side` is hero or villain. Two descriptions with different values mean different people. */
const TRAITS = {
  gender: [
    value(MALE, /男|婿|父|爸|爷|哥|弟|兄|叔|伯|舅|丈夫|老公|先生|儿子|王子|新郎|小伙|老头|汉/),
    value(FEMALE, /女(?!婿)|母|妈|奶|婆|姐|妹|姨|姑|妻|妇|夫人|太太|新娘|公主|皇后|千金/),
  ],
  age: [
    value(
      "young boy girl lad child kid baby infant toddler teen teenager youth youngster",
      /年轻|孩|童|少[年女]|青年|婴|小伙/,
    ),
    value("old elderly aged grandfather grandpa grandmother grandma granny", /老[人者头太妇年爷奶]|年[迈老]|爷爷|奶奶/),
  ],
  kin: [
    value("father dad daddy mother mom mum mommy parent", /[父母]亲|[爸妈]/),
    value("son daughter", /儿子|女儿/),
    value("brother sister sibling", /哥哥|弟弟|姐姐|妹妹/),
    value("husband wife spouse", /丈夫|妻子|老公|老婆/),
    value("uncle aunt", /叔叔|舅舅|姑姑/),
    value("grandfather grandpa grandmother grandma", /祖[父母]/),
  ],
  side: [value("lead protagonist hero heroine", /[男女]主|主角/), value("antagonist villain villainess", /反派/)],
  colour: [
    value("red crimson scarlet pink", /[红粉]/),
    value("blue navy azure", /蓝/),
    value("green", /绿/),
    value("yellow gold golden orange", /[黄金橙]/),
    value("black", /黑/),
    value("white", /白/),
    value("purple violet", /紫/),
  ],
};

export type Trait = keyof typeof TRAITS;

/** For each trait, a bit mask of the values that a description has. */
export type Traits = Record<Trait, number>;

/** Finds a description's traits. Colour is read from `whole`, and the rest only from its main noun phrase, `head`. */
export function traitsOf(head: readonly string[], whole: readonly string[]): Traits {
  const bits = (trait: Trait, words: readonly string[]): number => {
    const joined = words.join("");
    const has = ({ words: known, chinese }: TraitValue): boolean =>
      words.some((word) => known.has(word)) || chinese.test(joined);
    return TRAITS[trait].reduce((found, candidate, bit) => found | (has(candidate) ? 1 << bit : 0), 0);
  };
  return {
    gender: bits("gender", head),
    age: bits("age", head),
    kin: bits("kin", head),
    side: bits("side", head),
    colour: bits("colour", whole),
  };
}

/** Whether both descriptions state the trait, and have no value of it in common. */
export function differIn(trait: Trait, a: Traits, b: Traits): boolean {
  return a[trait] !== 0 && b[trait] !== 0 && (a[trait] & b[trait]) === 0;
}

const DESCRIBING_WORDS = wordSet(
  "tall short little small big large fat thin main older younger middle bald brown grey gray",
);

export function isDescribingWord(word: string): boolean {
  return DESCRIBING_WORDS.has(word) || [...TRAITS.age, ...TRAITS.colour].some(({ words }) => words.has(word));
}
