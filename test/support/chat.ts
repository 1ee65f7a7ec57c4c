import type { Json, Send, TestStore } from "./gateway.js";

/** Starts a chat, and sends each message to the `next` of the reply before. */
export async function openChat(
  store: Pick<TestStore, "send" | "url">,
  how: Send = {},
  query = "V15",
) {
  const get = async (path: string): Promise<Json> =>
    (await store.send("GET", path, undefined, how)).body;
  const opening = await get(`/api/store/chat/start?product_id=${query}`);
  const sayAt = (next: string, text: string) =>
    get(
      next
        .slice(store.url.length)
        .replace("{url_encoded_message}", encodeURIComponent(text).replaceAll("'", "%27")),
    );
  let { next } = opening;
  return {
    opening,
    sayAt,
    async say(text: string) {
      const reply = await sayAt(next, text);
      next = reply.next ?? next;
      return reply;
    },
  };
}
