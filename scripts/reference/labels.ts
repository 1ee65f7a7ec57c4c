import { LABEL_LAWS } from "../../src/protocol/labels.js";
import { code, sentences, table } from "./markdown.js";

export function labels(): string[] {
  return [
    "# Price labels",
    "The notices that an offer to a consumer carries, by the buyer's market. **This is not legal advice.** The wording comes from secondary sources, and no lawyer has checked it. [`policy.labels`](configuration.md#policylabels) replaces a label, or adds one.",
    ...LABEL_LAWS.flatMap(({ market, source, since, aboutPersonalData, texts }) => [
      `## ${market}`,
      sentences(
        `${source}, enforced since ${since}`,
        aboutPersonalData && "`uses_personal_data: false` drops it",
      ),
      table(
        ["Language", "Label"],
        Object.entries(texts).map(([language, text]) => [code(language), text]),
      ),
    ]),
  ];
}
