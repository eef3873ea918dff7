/** Whether a text is mainly Chinese, by its start. One character says about as much as three letters. */
export function isChinese(text: string): boolean {
  const start = text.slice(0, 600);
  return 3 * (start.match(/\p{Script=Han}/gu)?.length ?? 0) > (start.match(/[a-z]/gi)?.length ?? 0);
}
