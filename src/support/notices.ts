/** Limits notices to one per topic every `everyMs`, which is ten minutes by default. */
export function throttledNotices(
  onNotice: ((message: string) => void) | undefined,
  everyMs = 600_000,
): (topic: string, message: string) => void {
  const noticedAt = new Map<string, number>();
  return (topic, message) => {
    if (Date.now() - (noticedAt.get(topic) ?? Number.NEGATIVE_INFINITY) < everyMs) return;
    noticedAt.set(topic, Date.now());
    onNotice?.(message);
  };
}
