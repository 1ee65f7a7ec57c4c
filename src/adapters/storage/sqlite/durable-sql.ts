/** The part of a Durable Object's storage that is used. Apart, so that public types need no Drizzle. */
export interface DurableSql {
  readonly sql: { exec(statement: string): { one(): Record<string, unknown> } };
  transactionSync<T>(run: () => T): T;
}
