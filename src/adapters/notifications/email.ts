// Sends notices as plain-text email, by the runtime's SMTP client or by Resend's HTTP API.

import { z } from "zod";
import type { Mailer, Senders } from "../../core/reporting/notices.js";
import { jsonIn } from "../../lib/json.js";
import { readBoundedText } from "../../lib/read-body.js";
import { headerSecret, type Secrets, secret } from "../../lib/secrets.js";

const RESEND_URL = "https://api.resend.com/emails";
const MAX_ANSWER_BYTES = 4096;

const ResendError = z.object({ message: z.string() });

/**
 * `smtp` is given where the runtime has sockets, and is preferred.
 *
 * @variable AGENT_OFFERS_MAIL_FROM The sender of the notices that are emailed to you, such as
 * `Offers <offers@shop.example>`. Email always needs it.
 * @variable AGENT_OFFERS_SMTP_URL On Node, the mail server for notices, as
 * `smtp://user:password@mail.example:587` or with `smtps://`. TLS is required, except on loopback.
 * @variable AGENT_OFFERS_RESEND_KEY In place of a mail server, a Resend key that may send from the
 * sender's domain. It works on Workers and Node.
 */
export function emailSender(
  secrets: Secrets,
  fetch: typeof globalThis.fetch,
  smtp?: (url: string) => Mailer,
): Senders["email"] {
  const smtpUrl = secret(secrets, "AGENT_OFFERS_SMTP_URL");
  const key = headerSecret(secrets, "AGENT_OFFERS_RESEND_KEY");
  const mailer = (smtpUrl && smtp?.(smtpUrl)) || (key && resend(key, fetch));
  if (!mailer) return undefined;
  return async (to, { subject, lines, url }, signal) => {
    const from = secret(secrets, "AGENT_OFFERS_MAIL_FROM");
    if (!from) throw new Error("Set AGENT_OFFERS_MAIL_FROM to the address that mail comes from.");
    await mailer({ from, to, subject, text: `${[...lines, url].join("\n\n")}\n` }, signal);
  };
}

function resend(key: string, fetch: typeof globalThis.fetch): Mailer {
  const headers = {
    authorization: `Bearer ${key}`,
    "content-type": "application/json",
    // Resend refuses a request without one.
    "user-agent": "agent-offers",
  };
  return async (mail, signal) => {
    const body = JSON.stringify(mail);
    const response = await fetch(RESEND_URL, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal,
    });
    const answer = await readBoundedText(response.body, MAX_ANSWER_BYTES);
    if (response.ok) return;
    const json = jsonIn(answer ?? "");
    throw new Error(
      `Resend answered ${response.status}. ${ResendError.safeParse(json).data?.message ?? ""}`.trim(),
    );
  };
}
