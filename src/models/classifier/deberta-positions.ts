import type { DebertaConfig } from "./deberta-config.js";

/**
 * Which rows of the position table a sequence of `length` tokens uses. For each query and key, the indexes give the
 * place of their distance among the query's scores against those rows, and among the key's.
 */
export function relativePositions(config: DebertaConfig, length: number) {
  const limit = config.max_relative_positions > 0 ? config.max_relative_positions : config.max_position_embeddings;
  const span = config.position_buckets > 0 ? config.position_buckets : limit;
  const exact = config.position_buckets > 0 ? span >> 1 : Number.POSITIVE_INFINITY;
  const rowOf = Int32Array.from({ length: 2 * length - 1 }, (_, at) => {
    const distance = at - length + 1;
    const far = Math.abs(distance);
    // Long distances share rows, on a logarithmic scale.
    const bucket =
      far <= exact ? far : Math.ceil((Math.log(far / exact) / Math.log((limit - 1) / exact)) * (exact - 1)) + exact;
    return Math.min(Math.max(Math.sign(distance) * bucket + span, 0), 2 * span - 1);
  });
  const [firstRow, endRow] = [rowOf[0], rowOf[rowOf.length - 1] + 1];
  const queryIndex = new Int32Array(length * length);
  const keyIndex = new Int32Array(length * length);
  for (let query = 0; query < length; query++)
    for (let key = 0; key < length; key++) {
      const column = rowOf[query - key + length - 1] - firstRow;
      queryIndex[query * length + key] = query * (endRow - firstRow) + column;
      keyIndex[query * length + key] = key * (endRow - firstRow) + column;
    }
  return { firstRow, endRow, queryIndex, keyIndex };
}
