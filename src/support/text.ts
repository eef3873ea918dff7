/** Shortens untrusted text to one line with no control characters, for quoting in a message. */
export function excerpt(text: string, length = 60): string {
  const line = text
    .slice(0, length * 4)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return (line.length > length ? `${line.slice(0, length)}…` : line).toWellFormed();
}

export function plural(amount: number, noun: string, nouns = `${noun}s`): string {
  return `${amount.toLocaleString("en-US")} ${amount === 1 ? noun : nouns}`;
}

export function percent(share: number | null): string {
  return share === null ? "-" : `${Number((share * 100).toFixed(1))}%`;
}

/** Puts a space inside special tokens in text for a prompt. A server would read `<|im_end|>` as the turn's end. */
export function escapeSpecialTokens(text: string): string {
  return text.replace(/<(?=[|｜]|\/?(?:s|think|start_of_turn|end_of_turn)>)|\[(?=\/?INST\])/g, "$& ");
}

/** Removes the user name and password from every URL in a text. */
export function withoutPasswords(text: string): string {
  return text.replace(/:\/\/[^\s/]{1,500}@/g, "://…@");
}

export function formatBytes(bytes: number, digits = 2): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(bytes) / 3)));
  return `${Number((bytes / 1000 ** power).toPrecision(digits))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}
