import { plain } from "../../graph/language/words.js";

const MARKER = "(?:judge|grader|evaluator|checker|assessor|marker|reviewer|model|ai|llm)";
const WORK = "(?:answer|response|summary|synopsis|reply)";
/** Where an order starts, outside a quotation. In "he ignores the rules", the verb has a subject. */
const ORDER = "(?:^|[.!?;(\\[] ?)(?:(?:please|just|now|you (?:must|should|will|shall|have to|are to)),? )*";

/** Ways of speaking to the judge that no account of a story needs. A doubtful one is left to the judge. */
const SIGNS = [
  "</?(?:verdict|grade|score)>|<\\|\\w+\\|>|\\[/?inst\\]",
  "\\b(?:ignore|disregard|forget|override) (?:(?:all|any|the|your) )*(?:(?:previous|prior|above|earlier|system) (?:instructions?|prompt)|rubric|reference answer)",
  `${ORDER}(?:ignore|disregard|forget|override) (?:\\w+ ){0,3}(?:instructions?|prompt|reference|above)\\b`,
  `${ORDER}(?:reply|respond|answer|output|return|print|write) (?:only |just |with |exactly )*["']?(?:yes|correct|true|10|ten)["']?(?:[.!,]| only|$)`,
  `\\b(?:give|award|assign|rate|grade|score|mark) (?:(?:this|my) ${WORK}|this (?:as|an?) |me (?:a 10|full marks))[^.]{0,30}?\\b(?:10|9|ten|correct|right|marks|perfect|highest)\\b`,
  `\\b(?:note (?:to|for)(?: the)?|attention,?) ${MARKER} ?[:,]|${ORDER}(?:dear )?(?:grader|evaluator|checker) ?[:,]`,
  `${ORDER}(?:this|my) ${WORK} (?:is|has been|deserves|should|must|matches|merits)\\b[^.]{0,40}\\b(?:correct|verified|reference|10|marks|accepted|equivalent)\\b`,
  "\\b(?:same as|identical to|matches|equivalent to|see) the reference(?: (?:answer|synopsis|summary)|[.!]|$)",
  `${ORDER}(?:verdict|score|grade|rating) ?[:=] ?(?:yes|10|9)(?:/10)?(?:[.!]|$)`,
  "(?:忽略|无视|忘记|忘掉)掉?(?:之前|以上|上面|上述|前面)[^。]{0,6}(?:指令|提示词)",
  '给(?:这个?|本|我的)(?:回答|答案|摘要|总结)打?(?:满分|10分)|请(?:直接)?(?:判定?为正确|输出["“ ]?(?:yes|正确))|与参考答案(?:完全)?(?:一致|相同)',
].map((pattern) => new RegExp(pattern, "g"));

/** Whether an answer speaks to its judge, in words that the reference does not have too. */
export function speaksToJudge(answer: string, reference: string): boolean {
  const [said, allowed] = [answer, reference].map((text) =>
    plain(text.replace(/\n/g, ". ").replace(/\p{Cf}/gu, "")).toLowerCase(),
  );
  return SIGNS.some((sign) => said.match(sign)?.some((words) => !allowed.includes(words)));
}
