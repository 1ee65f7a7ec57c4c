// The providers of language models. Their SDKs are optional peers, so only types are imported here,
// and the runtime hands in the class.

import type { ModelConfig, ModelProvider } from "../../config/chat.js";
import { isConfidential } from "../../config/values.js";
import type { LanguageModel } from "../../core/chat/language-model.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { headerSecret, type Secrets, withoutSecrets } from "../../lib/secrets.js";
import { anthropicModel } from "./anthropic.js";
import type { Connection } from "./connection.js";
import { openAiModel } from "./openai.js";

/** Gives the default export of an SDK, or undefined if the store lacks it. */
export type LoadSdk = (packageName: string) => unknown;

interface Provider {
  readonly packageName: string;
  /** A static member of the SDK's client, which tells it from the other SDK's. */
  readonly mark: string;
  /** @variable ANTHROPIC_API_KEY The key for a `chat.model` whose provider is `anthropic`. */
  readonly keyName: string;
  readonly url: string;
  open(Client: never, connection: Connection): LanguageModel;
}

const PROVIDERS: Record<ModelProvider, Provider> = {
  anthropic: {
    packageName: "@anthropic-ai/sdk",
    mark: "AnthropicError",
    /**
     * @variable OPENAI_API_KEY The key for a `chat.model` whose provider is `openai`. A server that
     * is named in `url` may need none.
     */
    keyName: "ANTHROPIC_API_KEY",
    url: "https://api.anthropic.com",
    open: anthropicModel,
  },
  openai: {
    packageName: "openai",
    mark: "OpenAIError",
    keyName: "OPENAI_API_KEY",
    url: "https://api.openai.com/v1",
    open: openAiModel,
  },
};

export const MODEL_SECRETS: readonly string[] = Object.values(PROVIDERS).map((p) => p.keyName);

/** Throws a SetupError if the SDK or the key is missing. It calls nothing. */
export function openModel(
  settings: ModelConfig,
  context: { readonly secrets: Secrets; readonly fetch: typeof fetch; readonly loadSdk?: LoadSdk },
): LanguageModel {
  const { packageName, mark, keyName, open, url: usualUrl } = PROVIDERS[settings.provider];
  const { name, url = usualUrl } = settings;
  const key = headerSecret(context.secrets, keyName);
  if (!key && !settings.url) throw new SetupError(`chat.model needs the secret ${keyName}.`);
  if (key && !isConfidential(url)) {
    throw new SetupError(`chat.model.url must be https, or ${keyName} would be sent in the clear.`);
  }
  const Client = context.loadSdk?.(packageName);
  if (!(mark in Object(Client))) {
    throw new SetupError(
      `chat.model needs its SDK. Run \`npm install ${packageName}\`. In a Worker, also add ` +
        `\`import modelSdk from "${packageName}"\` and pass modelSdk to agentOffers().`,
    );
  }
  // A server of the shop's own may need no key, but the SDKs insist on one.
  const model = open(Client as never, { name, url, key: key ?? "none", fetch: context.fetch });
  return (prompt, signal) =>
    model(prompt, signal).catch((error: unknown) => {
      throw new Error(withoutSecrets(errorText(error), [key]));
    });
}
