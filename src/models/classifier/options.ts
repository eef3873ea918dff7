import { z } from "zod";
import { option } from "../../support/options/declare.js";
import { optionalText } from "../../support/options/values.js";

/** The options that choose the entailment classifier. */
export const classifierOptions = {
  classifier: option(optionalText, {
    help: "an entailment (NLI) model: a hub model or a folder, or its name at --classifier-url",
    value: "name",
    shownDefault: "an English and a multilingual DeBERTa, or the server's model",
  }),
  classifierUrl: option(optionalText, {
    help: "a vLLM or Text Embeddings Inference server to classify with",
    value: "url",
    resume: "ignore",
  }),
  classifierKey: option(z.string().optional(), {
    help: "that server's key",
    value: "key",
    shownDefault: "$RECAPKIT_CLASSIFIER_KEY, else the model's key, on its server only",
    resume: "ignore",
  }),
};
