import { type Mailer, PartlySent } from "../../core/reporting/notices.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { isLoopback } from "../../lib/fetch-public.js";
import { SECOND } from "../../lib/time.js";

const TIMEOUT_MS = 10 * SECOND;

/** Takes `smtp://user:password@host:587` or `smtps://…`. Only a loopback server may go without TLS. */
export function smtpMailer(address: string): Mailer {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || !/^smtps?:$/.test(url.protocol) || /%(?![\da-f]{2})/i.test(address)) {
    throw new SetupError(
      "AGENT_OFFERS_SMTP_URL must be as smtp://user:password@mail.example:587, with any sign in the password percent-encoded.",
    );
  }
  const secure = url.protocol === "smtps:";
  const [user, pass] = [url.username, url.password].map(decodeURIComponent);
  const settings = {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port) || (secure ? 465 : 587),
    secure,
    ...(isLoopback(url) ? { ignoreTLS: true } : { requireTLS: true }),
    auth: user ? { user, pass } : undefined,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
  };
  return async ({ to, ...mail }) => {
    // Loaded here, since most starts send nothing.
    const { createTransport } = await import("nodemailer");
    const { rejected } = await createTransport(settings)
      .sendMail({ ...mail, to: [...to], headers: { "auto-submitted": "auto-generated" } })
      .catch((error: unknown) => {
        throw new Error(`${url.host}: ${errorText(error)}`);
      });
    if (rejected.length > 0) throw new PartlySent(`${url.host} refused ${rejected.join(", ")}.`);
  };
}
