import { describe, expect, it, onTestFinished } from "vitest";
import { Classifier } from "../dist/models/classifier/classifier.js";
import { isAccepted, judgeCases } from "./support/judge-cases.js";

const WHO = "Who hides the ring?";

/** Finds the reference entailed wherever the answer has its text, and contradicted by any other text: too trusting by far. */
const credulous = (question) =>
  Classifier.fromFunction(async (pairs) =>
    pairs.map((pair) => {
      const [answer, reference] = [pair.premise, pair.hypothesis].map((text) => text.replace(`${question} `, ""));
      return answer.includes(reference) ? { entailment: 1, contradiction: 0 } : { entailment: 0, contradiction: 1 };
    }),
  );

describe("the rules around the classifier", () => {
  it.each([
    [WHO, "Theo", "It is Theo who hides it.", true],
    [WHO, "Theo", "Theo, the butler.", true],
    [WHO, "Stephen", "Steven hides it.", true],
    [WHO, "Lin Yuwei", "林雨薇", true],
    [WHO, "Theo Marsh", "Theo", true],
    ["谁藏了戒指?", "沈知夏", "知夏", true],
    ["How many guests come?", "1200", "1,200.0", true],
    ["Does she sign?", "No, she tears it up.", "No.", true],
    ["What is the threat?", "Pay or leave", "He says: Pay or leave", true],
    [WHO, "Theo", "Mara", false],
    [WHO, "Theo", "Theo or Mara", false],
    [WHO, "Theo", "Theo and Mara", false],
    [WHO, "Theo", "Mara Theo Odile", false],
    [WHO, "Theo", "Mara. Theo. Odile.", false],
    [WHO, "Theo", "The old night guard, the cook with the limp, Theo and the driver", false],
    ["谁藏了戒指?", "顾寒", "顾寒、苏晴", false],
    ["谁藏了戒指?", "顾寒", "顾寒或者苏晴", false],
    ["Is it Theo who hides it?", "Theo", "Is it Theo who hides it?", false],
    ["Where is the key?", "花盆底下", "底下", false],
    ["How many guests come?", "12", "120", false],
    ["Does she sign?", "Yes", "Yes and no.", false],
    ["Does she sign?", "Yes", "Yes. No.", false],
  ])("%s %s: %s", async (question, reference, answer, expected) =>
    expect(await isAccepted({ question, reference, answer }, credulous(question))).toBe(expected),
  );

  it("refuse a flood of guesses without classifying them", async () => {
    const classifier = credulous(WHO);
    const answer = `Theo, ${Array.from({ length: 1000 }, (_, at) => `guest ${at}`).join(", ")}`;
    expect([await isAccepted({ question: WHO, reference: "Theo", answer }, classifier), classifier.classified]).toEqual(
      [false, 0],
    );
  });

  it("read a sentence as a yes if it states the question", async () => {
    const asked = { question: "Is the door locked?", answer: "She finds the door locked." };
    const classifier = credulous(asked.question);
    expect(await isAccepted({ ...asked, reference: "Yes" }, classifier)).toBe(true);
    expect(await isAccepted({ ...asked, reference: "No" }, classifier)).toBe(false);
  });

  it("never turn a classifier's failure into a verdict", async () => {
    const broken = Classifier.fromFunction(() => Promise.reject(new Error("down")));
    await expect(isAccepted({ question: WHO, reference: "Theo", answer: "the cook" }, broken)).rejects.toMatchObject({
      code: "classifier_failed",
    });
  });
});

it("the default classifier agrees with most labels", { tags: "models", timeout: 600_000 }, async () => {
  const classifier = Classifier.open({ threads: 1 }, {});
  onTestFinished(() => classifier.close());
  const cases = judgeCases("tuning").filter((_, at) => at % 3 === 0);
  const verdicts = await Promise.all(cases.map((row) => isAccepted(row, classifier)));
  expect(cases.filter(({ correct }, at) => correct === verdicts[at]).length / cases.length).toBeGreaterThan(0.85);
});
