export const TAG = "web-bot-auth";

/** An older signature still identifies its agent, but earns no offer. */
export const MAX_AGE_SECONDS = 300;

/** What binds a signature to a request with a body. A URL with a query needs `@query` too. */
export const BOUND_COMPONENTS: string[] = [
  "@authority",
  "@method",
  "@path",
  "content-digest",
  "signature-agent",
];

export const DEFAULT_LABEL = "sig1";

const wanted = BOUND_COMPONENTS.map((name) =>
  name === "signature-agent" ? `"${name}";key="${DEFAULT_LABEL}"` : `"${name}"`,
);

export const ACCEPT_SIGNATURE: string = `${DEFAULT_LABEL}=(${wanted.join(" ")});created;expires;tag="${TAG}"`;

export const DIRECTORY_MEDIA_TYPE = "application/http-message-signatures-directory+json";
