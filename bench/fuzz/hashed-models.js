// Stand-ins for the scorer's models. They are quick, so that a measured time is the scorer's, and they give every verdict.
import { Embedder } from "../../dist/drama/graph/align/embedder.js";
import { Scorer } from "../../dist/drama/graph/align/scorer.js";
import { Classifier } from "../../dist/models/classifier/classifier.js";
import { wordVector } from "../../test/support/graphs.js";

const INFERENCES = [
  { entailment: 1, contradiction: 0 },
  { entailment: 0, contradiction: 1 },
  { entailment: 0, contradiction: 0 },
  { entailment: 0.6, contradiction: 0.3 },
];

export const embed = async (texts) => texts.map((text) => wordVector(text.slice(0, 100), 16));

export const classify = async (pairs) =>
  pairs.map(({ premise, hypothesis }) => INFERENCES[(premise.length + 3 * hypothesis.length) % INFERENCES.length]);

/** A new one has empty caches. */
export const hashedScorer = () => new Scorer(Embedder.fromFunction(embed), Classifier.fromFunction(classify));
