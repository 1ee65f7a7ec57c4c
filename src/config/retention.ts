import { z } from "zod";
import { duration } from "./values.js";

export const RetentionSection = z.strictObject({
  /** The least is longer than stored answers last, so that no replay names an offer that is gone. */
  negotiations: duration("7d", "3650d").prefault("90d"),
});
