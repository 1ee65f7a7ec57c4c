export const TAG = "web-bot-auth";

/** An older signature still identifies its agent, but earns no offer. */
export const MAX_AGE_SECONDS = 300;

/**
 * What binds a signature to any request, with or without a body or a query. `@target-uri` stands in
 * for `@query`, which some libraries sign wrongly when there is none.
 */
export const BOUND_COMPONENTS: string[] = [
  "@authority",
  "@method",
  "@path",
  "@target-uri",
  "content-digest",
  "signature-agent",
];

export const DEFAULT_LABEL = "sig1";

const wanted = BOUND_COMPONENTS.map((name) =>
  name === "signature-agent" ? `"${name}";key="${DEFAULT_LABEL}"` : `"${name}"`,
);

export const ACCEPT_SIGNATURE: string = `${DEFAULT_LABEL}=(${wanted.join(" ")});created;expires;tag="${TAG}"`;

export const DIRECTORY_MEDIA_TYPE = "application/http-message-signatures-directory+json";
