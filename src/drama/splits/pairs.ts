export type Pair<Item> = [ours: Item, theirs: Item];

/** Runs a one-way search in both directions, so that every item of either list that has a match is in some pair. */
export function pairBothWays<Item>(
  ours: readonly Item[],
  theirs: readonly Item[],
  findPairs: (from: readonly Item[], to: readonly Item[]) => Pair<Item>[],
): Pair<Item>[] {
  return [...findPairs(ours, theirs), ...findPairs(theirs, ours).map(([other, item]): Pair<Item> => [item, other])];
}

/** Pairs the items of two lists that have a key in common. */
export function pairByKey<Item>(
  ours: readonly Item[],
  theirs: readonly Item[],
  keysOf: (item: Item) => unknown[],
): Pair<Item>[] {
  return pairBothWays(ours, theirs, (from, to) => {
    const byKey = new Map(to.flatMap((item) => keysOf(item).map((key) => [key, item])));
    return from.flatMap((item): Pair<Item>[] => {
      const [other] = keysOf(item).flatMap((key) => byKey.get(key) ?? []);
      return other ? [[item, other]] : [];
    });
  });
}
