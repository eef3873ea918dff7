import koffi from "koffi";

// The layouts in llama.h of the llama.cpp that the pinned node-llama-cpp ships. They change between its versions.

const each = (type: string, ...names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, type]));

export const ModelParams = koffi.struct({
  ...each("void *", "devices", "tensor_buft_overrides"),
  ...each("int32", "n_gpu_layers", "split_mode", "load_mode", "lazy_mode", "main_gpu"),
  ...each("void *", "tensor_split", "progress_callback", "progress_callback_user_data", "kv_overrides"),
  ...each("bool", "vocab_only", "check_tensors", "use_extra_bufts", "no_host", "no_alloc", "load_mtp"),
});

export const ContextParams = koffi.struct({
  ...each("uint32", "n_ctx", "n_batch", "n_ubatch", "n_seq_max", "n_rs_seq", "n_outputs_max", "n_outputs_max_per_seq"),
  ...each("int32", "n_threads", "n_threads_batch"),
  ...each("int32", "ctx_type", "rope_scaling_type", "pooling_type", "attention_type", "flash_attn_type"),
  ...each("float", "rope_freq_base", "rope_freq_scale"),
  ...each("float", "yarn_ext_factor", "yarn_attn_factor", "yarn_beta_fast", "yarn_beta_slow"),
  yarn_orig_ctx: "uint32",
  defrag_thold: "float",
  ...each("void *", "cb_eval", "cb_eval_user_data"),
  ...each("int32", "type_k", "type_v"),
  moe_cache_size: "size_t",
  ...each("void *", "abort_callback", "abort_callback_data"),
  ...each("bool", "embeddings", "offload_kqv", "no_perf", "op_offload", "swa_full", "kv_unified"),
  samplers: "void *",
  n_samplers: "size_t",
  ctx_other: "void *",
});

export const Batch = koffi.struct({
  n_tokens: "int32",
  ...each("void *", "token", "embd", "pos", "n_seq_id", "seq_id", "logits"),
});

export const ThreadPoolParams = koffi.struct({
  cpumask: koffi.array("uint8", 512),
  ...each("int32", "n_threads", "prio", "poll"),
  ...each("bool", "strict_cpu", "paused"),
});
