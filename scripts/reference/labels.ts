import { LABEL_LAWS } from "../../src/protocol/labels.js";
import { commentOn, declared, paragraphsOn } from "./compiler.js";
import { code, sentences, table } from "./markdown.js";

export function labels(): string[] {
  return [
    "# Price labels",
    "The notices that an offer to a consumer carries, by the buyer's market. **This is not legal advice.** The wording comes from secondary sources, and no lawyer has checked it. [`policy.labels`](configuration.md#policylabels) replaces a label, or adds one.",
    commentOn(declared("protocol/labels.ts", "LABEL_LAWS")),
    ...paragraphsOn(declared("core/pricing/disclosure.ts", "disclose")),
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
