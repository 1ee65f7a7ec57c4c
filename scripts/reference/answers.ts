// The fields of what the gateway sends, from the types that it is compiled against.
import type { Type } from "typescript/sync";
import { choicesOf, commentOn, exported, literalsOf, membersOf, typeNamed } from "./compiler.js";
import { code, codes, described, either, sentences, table } from "./markdown.js";

export const linkTo = (name: string): string => `[${name}](#${name.toLowerCase()})`;

/**
 * A field with a comment gets a row, and one without is only named. `others` are the types that
 * have a section of their own. With `isComplete`, each field at the top must have a comment.
 */
export function answerTable(name: string, others: readonly string[], isComplete = false): string[] {
  const otherTypes = others.map(typeNamed);
  const top = membersOf(choicesOf(typeNamed(name)));

  function fieldsOf(types: readonly Type[], prefix: string): { named: string[]; rows: string[][] } {
    const named: string[] = [];
    const rows = [...membersOf(types)].flatMap(([key, { comment, choices }]) => {
      if (isComplete && !prefix) described(`${name}.${key}`, comment);
      const other = others.find((_, index) => choices.includes(otherTypes[index]));
      const inner = fieldsOf(other ? [] : choices, `${prefix}${key}.`);
      const values = literalsOf(choices).map(code);
      const meaning = sentences(
        comment,
        other && `See ${linkTo(other)}`,
        !comment.includes(values[0] ?? "") && `It can be ${either(values)}`,
        inner.named.length > 0 &&
          `${inner.rows.length > 0 ? "Other fields" : "Fields"}: ${codes(inner.named)}`,
      );
      const isRepeat = prefix && comment === top.get(key)?.comment;
      const hasRow = inner.rows.length > 0 || (prefix ? comment && !isRepeat : meaning);
      if (!hasRow) named.push(key);
      return hasRow ? [[code(prefix + key), meaning], ...inner.rows] : [];
    });
    return { named, rows };
  }

  const { named, rows } = fieldsOf(choicesOf(typeNamed(name)), "");
  return [
    described(name, commentOn(exported(name))),
    table(["Field", "Meaning"], rows),
    named.length > 0 ? `Other fields: ${codes(named)}.` : "",
  ];
}
