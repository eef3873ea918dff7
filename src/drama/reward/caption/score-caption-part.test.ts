import { expect, it } from "vitest";
import { RecapkitError } from "../../../support/errors.js";
import { isEnglish } from "../../graph/language/is-english.js";
import { scoreCaptionPart } from "./score-caption-part.js";

const reference = { caption: "A maid hides the ring under a pillow. The butler questions her in the kitchen." };

/** As on a machine that has the English classifier, and cannot download the other. */
async function align(caption) {
  if (!isEnglish(caption)) throw new RecapkitError("hub_unavailable", "The hub failed.");
  return { reward: 0.5 };
}

it("fails a caption in its row's language when that language's classifier cannot be had", () =>
  expect(
    scoreCaptionPart("女仆把戒指藏在枕头下。", { reference, rowTexts: ["她为什么藏起戒指？"], align }),
  ).rejects.toMatchObject({ code: "hub_unavailable" }));

it("gives a rollout no null for writing what an English row does not need that classifier for", async () =>
  expect(
    await scoreCaptionPart("A maid hides the ring. 管家在厨房里盘问她。", { reference, rowTexts: ["Why?"], align }),
  ).toMatchObject({ value: 0, notes: ["caption_unreadable"] }));
