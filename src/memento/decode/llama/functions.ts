import { promisify } from "node:util";
import koffi from "koffi";
import { Batch, ContextParams, ModelParams, ThreadPoolParams } from "./structs.js";

export type Pointer = bigint;
type Struct = Record<string, unknown>;

/** The part of llama.h that we call. Functions that return a promise run off the main thread. */
export interface LlamaFunctions {
  modelDefaults(): Struct;
  loadModel(path: string, params: Struct): Promise<Pointer | null>;
  freeModel(model: Pointer): void;
  slidingWindow(model: Pointer): number;
  vocabularyOf(model: Pointer): Pointer;
  vocabularySize(vocabulary: Pointer): number;
  isEnd(vocabulary: Pointer, token: number): boolean;
  isControl(vocabulary: Pointer, token: number): boolean;
  addsBos(vocabulary: Pointer): boolean;
  bos(vocabulary: Pointer): number;
  eos(vocabulary: Pointer): number;
  tokenize(
    vocabulary: Pointer,
    text: Buffer,
    bytes: number,
    into: Int32Array,
    room: number,
    addSpecial: boolean,
    parseSpecial: boolean,
  ): Promise<number>;
  piece(vocabulary: Pointer, token: number, into: Buffer, room: number, strip: number, special: boolean): number;
  contextDefaults(): Struct;
  openContext(model: Pointer, params: Struct): Promise<Pointer | null>;
  freeContext(context: Pointer): void;
  newThreadPool(params: Struct): Pointer;
  attachThreadPool(context: Pointer, forTokens: Pointer, forBatches: Pointer): void;
  freeThreadPool(pool: Pointer): void;
  newBatch(tokens: number, embeddings: number, sequences: number): Record<string, Pointer>;
  freeBatch(batch: Struct): void;
  decode(context: Pointer, batch: Struct): Promise<number>;
  synchronize(context: Pointer): Promise<void>;
  logits(context: Pointer, index: number): Pointer;
  memoryOf(context: Pointer): Pointer;
  remove(memory: Pointer, sequence: number, start: number, end: number): boolean;
  copy(memory: Pointer, from: number, to: number, start: number, end: number): void;
  stateSize(context: Pointer, sequence: number): number;
  getState(context: Pointer, into: Buffer, size: number, sequence: number): Promise<number>;
  setState(context: Pointer, state: Buffer, size: number, sequence: number): Promise<number>;
}

/** The stack for async calls. llama.cpp recurses deeply, and koffi's default of 128 KB is too small. */
const STACK_BYTES = 2 ** 24;

export function bindFunctions(paths: { llama: string; cpu: string }): LlamaFunctions {
  if (koffi.config().async_stack_size !== STACK_BYTES) koffi.config({ async_stack_size: STACK_BYTES });
  const [library, cpu] = [koffi.load(paths.llama), koffi.load(paths.cpu)];
  type Type = Parameters<typeof koffi.sizeof>[0];
  const bind = (name: string, result: Type, ...args: Type[]) => library.func(`llama_${name}`, result, args);
  const bindAsync = <Call>(...signature: Parameters<typeof bind>): Call => promisify(bind(...signature).async) as Call;
  const pointer = "void *";
  return {
    modelDefaults: bind("model_default_params", ModelParams),
    loadModel: bindAsync("model_load_from_file", pointer, "str", ModelParams),
    freeModel: bind("model_free", "void", pointer),
    slidingWindow: bind("model_n_swa", "int", pointer),
    vocabularyOf: bind("model_get_vocab", pointer, pointer),
    vocabularySize: bind("vocab_n_tokens", "int", pointer),
    isEnd: bind("vocab_is_eog", "bool", pointer, "int"),
    isControl: bind("vocab_is_control", "bool", pointer, "int"),
    addsBos: bind("vocab_get_add_bos", "bool", pointer),
    bos: bind("vocab_bos", "int", pointer),
    eos: bind("vocab_eos", "int", pointer),
    tokenize: bindAsync("tokenize", "int", pointer, pointer, "int", pointer, "int", "bool", "bool"),
    piece: bind("token_to_piece", "int", pointer, "int", pointer, "int", "int", "bool"),
    contextDefaults: bind("context_default_params", ContextParams),
    openContext: bindAsync("init_from_model", pointer, pointer, ContextParams),
    freeContext: bind("free", "void", pointer),
    newThreadPool: cpu.func("ggml_threadpool_new", pointer, [koffi.pointer(ThreadPoolParams)]),
    attachThreadPool: bind("attach_threadpool", "void", pointer, pointer, pointer),
    freeThreadPool: cpu.func("ggml_threadpool_free", "void", [pointer]),
    newBatch: bind("batch_init", Batch, "int", "int", "int"),
    freeBatch: bind("batch_free", "void", Batch),
    decode: bindAsync("decode", "int", pointer, Batch),
    synchronize: bindAsync("synchronize", "void", pointer),
    logits: bind("get_logits_ith", pointer, pointer, "int"),
    memoryOf: bind("get_memory", pointer, pointer),
    remove: bind("memory_seq_rm", "bool", pointer, "int", "int", "int"),
    copy: bind("memory_seq_cp", "void", pointer, "int", "int", "int", "int"),
    stateSize: bind("state_seq_get_size", "size_t", pointer, "int"),
    getState: bindAsync("state_seq_get_data", "size_t", pointer, pointer, "size_t", "int"),
    setState: bindAsync("state_seq_set_data", "size_t", pointer, pointer, "size_t", "int"),
  };
}
