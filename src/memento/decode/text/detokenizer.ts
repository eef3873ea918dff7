/** The length of the longest suffix of `text` that is the start of `marker`. */
export function partialMatch(text: string, marker: string): number {
  let at = text.indexOf(marker[0], text.length - marker.length + 1);
  while (at !== -1 && !marker.startsWith(text.slice(at))) at = text.indexOf(marker[0], at + 1);
  return at === -1 ? 0 : text.length - at;
}

/** Streams tokens' bytes as text. It buffers an incomplete character, and any possible start of a stop string. */
export class Detokenizer {
  hasStopped = false;
  private buffered = "";
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(private readonly stops: readonly string[]) {}

  push(bytes: Uint8Array): string {
    const text = this.buffered + this.decoder.decode(bytes, { stream: true });
    const stopsAt = Math.min(...this.stops.map((stop) => text.indexOf(stop)).filter((at) => at !== -1));
    this.hasStopped = Number.isFinite(stopsAt);
    if (this.hasStopped) return text.slice(0, stopsAt);
    const safe = text.length - Math.max(0, ...this.stops.map((stop) => partialMatch(text, stop)));
    this.buffered = text.slice(safe);
    return text.slice(0, safe);
  }

  end(): string {
    return this.hasStopped ? "" : this.buffered + this.decoder.decode();
  }
}
