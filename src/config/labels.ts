import { z } from "zod";
import { Language, Market } from "../protocol/fields.js";
import { Flag, text } from "./values.js";

const Override = z.strictObject({
  market: Market,
  language: Language.default("en"),
  text: text(500),
});

export const LabelsSection = z.strictObject({
  uses_personal_data: Flag.default(true),
  overrides: z.array(Override).max(200, "must list at most 200").default([]),
});
export type LabelsConfig = z.output<typeof LabelsSection>;
