/** A reasoning trace, whatever shape its row had. */
export interface Trace {
  problem: string;
  thinking: string;
  answer: string;
  domain: string | null;
  source: string | null;
  difficulty: number | null;
  /** What the user should know about how the row was read, such as `multi_turn`. */
  notes: string[];
}

/** A model's output as a row holds it, before tags are read. */
export interface Output {
  /** Text that may hold both thinking and answer. */
  text?: string;
  /** Text from a field of its own. */
  thinking?: string;
  answer?: string;
  /** The row itself says that generation stopped at a limit. */
  isCutOff?: boolean;
  /** Its text ends with calls of tools. */
  usesTools?: boolean;
  /** Results of those calls follow it. */
  hasResults?: boolean;
  /** The types of its parts that are not text. */
  unread?: string[];
}
