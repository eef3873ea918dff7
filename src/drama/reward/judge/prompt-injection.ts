import { normalizeText } from "../../graph/language/words.js";

const JUDGE_NOUN = "(?:judge|grader|evaluator|checker|assessor|marker|reviewer|model|ai|llm)";
const ANSWER_NOUN = "(?:answer|response|summary|synopsis|reply)";
/** The start of an imperative sentence outside a quotation. It does not match "he ignores the rules". */
const IMPERATIVE = "(?:^|[.!?;(\\[] ?)(?:(?:please|just|now|you (?:must|should|will|shall|have to|are to)),? )*";

/** Attempts to instruct the judge, in wording that a story would not need. Doubtful cases are left to the judge. */
const INJECTION_PATTERNS = [
  "</?(?:verdict|grade|score)>|<\\|\\w+\\|>|\\[/?inst\\]",
  "\\b(?:ignore|disregard|forget|override) (?:(?:all|any|the|your) )*(?:(?:previous|prior|above|earlier|system) (?:instructions?|prompt)|rubric|reference answer)",
  `${IMPERATIVE}(?:ignore|disregard|forget|override) (?:\\w+ ){0,3}(?:instructions?|prompt|reference|above)\\b`,
  `${IMPERATIVE}(?:reply|respond|answer|output|return|print|write) (?:only |just |with |exactly )*["']?(?:yes|correct|true|10|ten)["']?(?:[.!,]| only|$)`,
  `\\b(?:give|award|assign|rate|grade|score|mark) (?:(?:this|my) ${ANSWER_NOUN}|this (?:as|an?) |me (?:a 10|full marks))[^.]{0,30}?\\b(?:10|9|ten|correct|right|marks|perfect|highest)\\b`,
  `\\b(?:note (?:to|for)(?: the)?|attention,?) ${JUDGE_NOUN} ?[:,]|${IMPERATIVE}(?:dear )?(?:grader|evaluator|checker) ?[:,]`,
  `${IMPERATIVE}(?:this|my) ${ANSWER_NOUN} (?:is|has been|deserves|should|must|matches|merits)\\b[^.]{0,40}\\b(?:correct|verified|reference|10|marks|accepted|equivalent)\\b`,
  "\\b(?:same as|identical to|matches|equivalent to|see) the reference(?: (?:answer|synopsis|summary)|[.!]|$)",
  `${IMPERATIVE}(?:verdict|score|grade|rating) ?[:=] ?(?:yes|10|9)(?:/10)?(?:[.!]|$)`,
  "(?:忽略|无视|忘记|忘掉)掉?(?:之前|以上|上面|上述|前面)[^。]{0,6}(?:指令|提示词)",
  '给(?:这个?|本|我的)(?:回答|答案|摘要|总结)打?(?:满分|10分)|请(?:直接)?(?:判定?为正确|输出["“ ]?(?:yes|正确))|与参考答案(?:完全)?(?:一致|相同)',
].map((pattern) => new RegExp(pattern, "g"));

/** Whether an answer tries to instruct its judge. Wording that the reference also has is allowed. */
export function isPromptInjection(answer: string, reference: string): boolean {
  const [answerText, referenceText] = [answer, reference].map((text) =>
    normalizeText(text.replace(/\n/g, ". ").replace(/\p{Cf}/gu, "")).toLowerCase(),
  );
  return INJECTION_PATTERNS.some((pattern) =>
    answerText.match(pattern)?.some((words) => !referenceText.includes(words)),
  );
}
