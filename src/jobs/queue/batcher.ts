/** Gathers what comes in one turn of the event loop, so that it costs Redis one command. */
export function batcher<Item>(send: (items: Item[]) => void): (item: Item) => void {
  const items: Item[] = [];
  return (item) => {
    if (items.push(item) === 1) setImmediate(() => send(items.splice(0)));
  };
}
