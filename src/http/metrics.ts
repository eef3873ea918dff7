import { Counter, Gauge, type Registry } from "prom-client";

export function addCounter(registry: Registry, name: string, help: string, ...labelNames: string[]): Counter {
  return new Counter({ name: `recapkit_${name}_total`, help, labelNames, registers: [registry] });
}

/** Adds a gauge whose value is read at each scrape. */
export function addGauge(registry: Registry, name: string, help: string, read: () => number | Promise<number>): void {
  const gauge: Gauge = new Gauge({
    name: `recapkit_${name}`,
    help,
    registers: [registry],
    collect: async () => gauge.set(await read()),
  });
}
