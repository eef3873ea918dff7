import { promisify } from "node:util";
import koffi from "koffi";
import { loadLibrary } from "../../../support/native-library.js";
import { Batch, ContextParams, ModelParams, ThreadPoolParams } from "./structs.js";

export type Pointer = bigint;

type CType = Parameters<typeof koffi.sizeof>[0];
type Scalars = { void: undefined; bool: boolean; int: number; size_t: number; str: string; "void *": Pointer };
/** The JavaScript value of a C type. A function that fails to allocate returns null for a pointer. */
type Value<Type> = Type extends keyof Scalars ? Scalars[Type] : Record<string, unknown>;
type Argument<Type> = Type extends "void *" ? Pointer | ArrayBufferView : Value<Type>;
type Bound<Types extends CType[], Result> = (...args: { [At in keyof Types]: Argument<Types[At]> }) => Result;

export type LlamaFunctions = ReturnType<typeof bindFunctions>;

/** Binds the part of llama.h that we call; see there for the parameters. `bindAsync` runs off the main thread. */
export function bindFunctions(paths: { llama: string; cpu: string }) {
  const [library, cpu] = [loadLibrary(paths.llama), loadLibrary(paths.cpu)];
  const bind = <Result extends CType, Types extends CType[]>(name: string, result: Result, ...types: Types) =>
    library.func(`llama_${name}`, result, types) as Bound<Types, Value<Result>>;
  const bindAsync = <Result extends CType, Types extends CType[]>(name: string, result: Result, ...types: Types) =>
    promisify(library.func(`llama_${name}`, result, types).async) as Bound<Types, Promise<Value<Result>>>;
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
