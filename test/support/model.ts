import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { ModelAnswer } from "../../src/server/channels/chat/model/prompt.js";
import type { Json } from "./gateway.js";

export const MODEL_KEY = "sk-the-model-key-for-tests";
export const MODEL_SECRETS = { ANTHROPIC_API_KEY: MODEL_KEY, OPENAI_API_KEY: MODEL_KEY };

const NOTHING: ModelAnswer = {
  act: "other",
  amount: null,
  amount_is: "total",
  currency: null,
  quantity: null,
  add_perks: [],
  drop_perks: [],
  days_to_pay: null,
  needed_by: null,
  other_condition: false,
  language: "en",
  reply: [],
};

/** Fields to lay over an empty answer, raw text, an HTTP status, or a promise of one of them. */
type Said = Partial<ModelAnswer> | string | number;
type Behaviour = (message: string) => Said | Promise<Said>;

/** A loopback server with Anthropic's and OpenAI's interfaces. It is no model: it says what it is told. */
export async function modelDouble(first: Behaviour = () => ({})) {
  const calls: Json[] = [];
  let behave = first;
  const server = createServer(async (request, response) => {
    const body: Json = await json(request);
    const { url: path, headers } = request;
    calls.push({ path, headers, body });
    const said = await behave(JSON.parse(body.messages.at(-1).content).message);
    const text = typeof said === "object" ? JSON.stringify({ ...NOTHING, ...said }) : said;
    const answer =
      typeof said === "number"
        ? { error: { message: `Incorrect API key provided: ${MODEL_KEY}` } }
        : path === "/v1/messages"
          ? { type: "message", role: "assistant", content: [{ type: "text", text }] }
          : { choices: [{ index: 0, message: { role: "assistant", content: text } }] };
    response.writeHead(typeof said === "number" ? said : 200, {
      "content-type": "application/json",
    });
    response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    calls,
    /** The `chat.model` section that reaches it. */
    settings: (provider = "openai") => ({
      provider,
      name: "double",
      url: provider === "openai" ? `${origin}/v1` : origin,
    }),
    does(next: Behaviour) {
      behave = next;
    },
  };
}
