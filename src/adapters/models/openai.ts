import type OpenAI from "openai";
import { type LanguageModel, MAX_OUTPUT_TOKENS } from "../../core/chat/language-model.js";
import type { Connection } from "./connection.js";

export function openAiModel(Client: typeof OpenAI, connection: Connection): LanguageModel {
  const { name, url, key, fetch } = connection;
  const client = new Client({ apiKey: key, baseURL: url, fetch, maxRetries: 0 });
  // OpenAI's reasoning models refuse the older name, and Ollama and others ignore the newer one.
  const isOpenAi = /\.(?:openai|azure)\.com$/.test(new URL(url).hostname);
  const limit = { [isOpenAi ? "max_completion_tokens" : "max_tokens"]: MAX_OUTPUT_TOKENS };
  return async ({ instructions, input, schema }, signal) => {
    const { choices } = await client.chat.completions.create(
      {
        model: name,
        ...limit,
        messages: [
          { role: "system", content: instructions },
          { role: "user", content: input },
        ],
        response_format: {
          type: "json_schema",
          json_schema: { name: "move", strict: true, schema },
        },
      },
      { signal },
    );
    return choices[0]?.message.content ?? "";
  };
}
