import type { Chat } from "../../models/chat.js";
import type { ModelSettings } from "../model-options.js";
import type { ByRole, Role } from "../run.js";

/** Opens a chat client for each role that has none. The import is lazy, since it is slow and many jobs need no model. */
export async function openChats(servers: ByRole<ModelSettings & { chat?: Chat }>): Promise<ByRole<Chat>> {
  const chats: ByRole<Chat> = {};
  for (const [role, server] of Object.entries(servers)) {
    chats[role as Role] =
      server.chat ??
      (await import("../../models/openai-chat.js")).openAiChat({ ...server, timeoutMs: server.timeout * 1000 });
  }
  return chats;
}
