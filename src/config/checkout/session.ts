import { z } from "zod";
import { BaseUrl } from "../values.js";

/** Whether what is sent to this address, an API key for instance, stays private on its way. */
export function isConfidential(address: string): boolean {
  const { protocol, hostname } = new URL(address);
  const loopback = /^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname);
  return protocol === "https:" || (protocol === "http:" && loopback);
}

const session = {
  /** The shop. Its discovery document says where the API key goes, so it needs https as well. */
  url: BaseUrl.refine(isConfidential, "must use https, unless it is on this machine"),
  /** Neither protocol lets a caller set a price, so a session carries this platform's code. */
  codes_from: z.enum(["code", "shopify"], "must be code or shopify").default("code"),
};

export const AcpConfig = z.strictObject({ platform: z.literal("acp"), ...session });
export type AcpConfig = z.output<typeof AcpConfig>;

export const UcpConfig = z.strictObject({ platform: z.literal("ucp"), ...session });
export type UcpConfig = z.output<typeof UcpConfig>;
