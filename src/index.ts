export { formatResponse, parseResponse } from "./memento/format.js";
export { segment } from "./memento/segment/segment.js";
export { splitSentences } from "./memento/text/split-sentences.js";
