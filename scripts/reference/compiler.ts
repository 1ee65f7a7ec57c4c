// Reads doc comments through the compiler, as a user's editor does. They cost a bundle nothing.
import type { Node } from "typescript/ast";
import { API, type Symbol as Name, SymbolFlags, type Type } from "typescript/sync";
import { prose, SOURCES, SRC } from "./tags.js";

const ANY_NAME = SymbolFlags.Value | SymbolFlags.Type | SymbolFlags.Alias;

const api = new API({ cwd: SRC });
const program = api.createProgram(
  SOURCES.map(({ file }) => SRC + file),
  { strict: true, skipLibCheck: true },
);
export const { checker } = program.getProject();

export const closeCompiler = (): void => api.close();

/** What a name stands for at the top of a file. */
export function declared(file: string, name: string): Name {
  const source = program.getSourceFile(SRC + file);
  const symbol = source && checker.resolveName(name, ANY_NAME, source);
  if (!symbol) throw new Error(`src/${file} has no ${name}.`);
  return symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** An exported type or constant, wherever it is declared. */
export function exported(name: string): Name {
  const pattern = new RegExp(`^export (interface|type|class|const) ${name}\\b`, "m");
  const [first, second] = SOURCES.filter(({ text }) => pattern.test(text));
  if (!first || second) throw new Error(`Exactly one file must export ${name}.`);
  return declared(first.file, name);
}

export const typeNamed = (name: string): Type => checker.getDeclaredTypeOfSymbol(exported(name));

export function commentOn(symbol: Name | undefined): string {
  return symbol ? prose(checker.getDocumentationCommentOfSymbol(symbol)) : "";
}

export function paragraphsOn(symbol: Name): string[] {
  return checker
    .getDocumentationCommentOfSymbol(symbol)
    .split(/\n\s*\n/)
    .map(prose);
}

/** For a node that has no name, such as an item of a list. */
export function commentAbove(node: Node): string {
  const trivia = node.getFullText().slice(0, node.getLeadingTriviaWidth());
  return prose(/\/\*\*.*\*\//s.exec(trivia)?.[0] ?? "");
}

/** The items of the list that a constant holds, or the entries of the object under one of its keys. */
export function entriesOf(constant: Name, key?: string): Node[] {
  type Literal = Node & Partial<Record<"initializer" | "expression" | "name", Literal>> & Lists;
  type Lists = Partial<Record<"elements" | "properties", readonly Literal[]>>;
  const within = (declaration?: Literal): readonly Literal[] => {
    let value = declaration?.initializer;
    while (value?.expression) value = value.expression;
    return value?.elements ?? value?.properties ?? [];
  };
  const entries = within(constant.valueDeclaration?.resolve());
  return [...(key ? within(entries.find(({ name }) => name?.getText() === key)) : entries)];
}

/** What a value can be, looking through unions, lists and maps. */
export function choicesOf(type: Type): Type[] {
  if (type.isUnionType()) return type.getTypes().flatMap(choicesOf);
  const item = type.isObjectType() && (type.getNumberIndexType() ?? type.getStringIndexType());
  return item ? choicesOf(item) : [type];
}

export interface Member {
  readonly comment: string;
  readonly choices: readonly Type[];
}

/** The keys that any of these choices has. */
export function membersOf(choices: readonly Type[]): Map<string, Member> {
  const members = new Map<string, Member>();
  const objects = choices.filter((type) => type.isObjectType() || type.isIntersectionType());
  for (const symbol of objects.flatMap((type) => type.getProperties())) {
    const earlier = members.get(symbol.name);
    members.set(symbol.name, {
      comment: earlier?.comment || commentOn(symbol),
      choices: [...(earlier?.choices ?? []), ...choicesOf(checker.getTypeOfSymbol(symbol))],
    });
  }
  return members;
}

export function literalsOf(choices: readonly Type[]): string[] {
  return [...new Set(choices.flatMap((type) => (type.isStringLiteralType() ? type.value : [])))];
}
