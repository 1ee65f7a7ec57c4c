import { SetupError } from "./errors.js";

/** Environment variables, or a Worker's bindings. */
export type Secrets = Readonly<Record<string, string | undefined>>;

export function secret(secrets: Secrets, name: string): string | undefined {
  return secrets[name]?.trim() || undefined;
}

/** Checked here because `fetch` would quote a bad header's value in its error. */
export function headerSecret(secrets: Secrets, name: string): string | undefined {
  const value = secret(secrets, name);
  if (value && !/^[!-~]+$/.test(value)) {
    throw new SetupError(`${name} must be ASCII with no spaces.`);
  }
  return value;
}

/** For text that came from elsewhere, and goes to the log. */
export function withoutSecrets(text: string, values: readonly (string | undefined)[]): string {
  return values.reduce<string>(
    (rest, value) => (value ? rest.replaceAll(value, "[secret]") : rest),
    text,
  );
}
