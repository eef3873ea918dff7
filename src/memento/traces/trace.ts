/** A reasoning trace, whatever shape its row had. */
export interface Trace {
  problem: string;
  thinking: string;
  answer: string;
  domain: string | null;
  source: string | null;
  difficulty: number | null;
  /** Warnings about how the row was read, such as `multi_turn`. */
  notes: string[];
}

/** A model's output as a row holds it, before tags are read. */
export interface Output {
  /** Text that may hold both thinking and answer. */
  text?: string;
  /** The thinking and the answer, where the row has a separate field for each. */
  thinking?: string;
  answer?: string;
  /** The row itself says that generation stopped at a limit. */
  isCutOff?: boolean;
  /** The text ends with tool calls. */
  usesTools?: boolean;
  /** The results of those calls follow it. */
  hasToolResults?: boolean;
  /** The types of its parts that are not text. */
  unread?: string[];
}
