import { z } from "zod";
import { BaseUrl, isConfidential } from "../../../config/values.js";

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
