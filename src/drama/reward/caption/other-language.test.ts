import fc from "fast-check";
import { expect, it } from "vitest";
import { countWords } from "./count-words.js";
import { otherLanguageShare } from "./other-language.js";

const ENGLISH = "A maid hides the ring under a pillow. The butler questions her in the kitchen.";
const SPANISH = "Una criada esconde el anillo bajo una almohada. El mayordomo la interroga en la cocina.";
const CHINESE = "女仆把戒指藏在枕头下。管家在厨房里盘问她。";
const JAPANESE = "メイドは枕の下に指輪を隠す。執事が台所で彼女を問い詰める。";

it.each([
  [SPANISH, [ENGLISH]],
  [CHINESE, [ENGLISH, "B"]],
  [JAPANESE, [CHINESE]],
  [ENGLISH, ["CEO拿到了DNA报告，然后离开。", "B", "A. 女仆", "<|im_start|>assistant\n<caption>"]],
  [ENGLISH.toUpperCase(), [CHINESE]],
  ["Mara打了Theo。", [ENGLISH]],
  [`"${CHINESE}"`, [ENGLISH]],
])("%j is all in another language than %j", async (caption, row) =>
  expect(await otherLanguageShare(caption, row)).toBe(1),
);

it.each([
  [CHINESE, [ENGLISH, "她为什么藏起戒指？"]],
  [SPANISH, [ENGLISH, "¿Por qué esconde la criada el anillo?"]],
  ["林雨薇 slaps 顾寒.", [ENGLISH]],
  ['She says, "你这个骗子，我再也不想见到你了！" He leaves.', [ENGLISH]],
  ['He whispers, "Je ne veux plus jamais te revoir dans cette maison."', [ENGLISH]],
  ["Mara把DNA报告和iPhone给了Theo。\nTheo：谢谢你。", [CHINESE]],
  ["Señora Núñez naps. Jean-Luc sips café au lait.", [ENGLISH]],
  [SPANISH, ["Mara grita."]],
  [CHINESE, ["B"]],
])("%j is no fault beside %j", async (caption, row) => expect(await otherLanguageShare(caption, row)).toBe(0));

it("counts the share of words, and lets no quotation hold a whole story", async () => {
  expect(await otherLanguageShare(`${ENGLISH} ${SPANISH}`, [ENGLISH])).toBeCloseTo(0.5, 1);
  expect(await otherLanguageShare(`She says "${CHINESE.repeat(8)}"`, [ENGLISH])).toBeGreaterThan(0.8);
});

it("gives a share for any text", () => {
  const piece = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom(ENGLISH, SPANISH, CHINESE, '"', ":", "(", "\n"),
  );
  const text = fc.array(piece).map((pieces) => pieces.join(""));
  return fc.assert(
    fc.asyncProperty(text, text, async (caption, row) => {
      const share = await otherLanguageShare(caption, [row]);
      expect(share >= 0 && share <= 1).toBe(true);
    }),
    { seed: 1 },
  );
});

it.each([
  ["Mara's well-known twin doesn't wait - at 10.", 7],
  ["管家在厨房。", 3],
  ["Mara打开DNA报告", 4],
  ["...", 0],
])("%j has %d words", (text, words) => expect(countWords(text)).toBe(words));
