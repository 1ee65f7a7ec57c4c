/** How an adapter reaches its model. */
export interface Connection {
  readonly name: string;
  readonly url: string;
  readonly key: string;
  readonly fetch: typeof fetch;
}
