/** Quotes a path where needed, so that it can be pasted into a shell. */
export function shellWord(path: string): string {
  return /^[\w./:@+][\w./:@+-]*$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
