import type Anthropic from "@anthropic-ai/sdk";
import { type LanguageModel, MAX_OUTPUT_TOKENS } from "../../core/chat/language-model.js";
import type { Connection } from "./connection.js";

export function anthropicModel(Client: typeof Anthropic, connection: Connection): LanguageModel {
  const { name, url, key, fetch } = connection;
  const client = new Client({ apiKey: key, authToken: null, baseURL: url, fetch, maxRetries: 0 });
  return async ({ instructions, input, schema }, signal) => {
    const { content } = await client.messages.create(
      {
        model: name,
        max_tokens: MAX_OUTPUT_TOKENS,
        system: instructions,
        messages: [{ role: "user", content: input }],
        output_config: { format: { type: "json_schema", schema } },
      },
      { signal },
    );
    return content.find((block) => block.type === "text")?.text ?? "";
  };
}
