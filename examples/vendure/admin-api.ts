export interface VendureSettings {
  /** The Admin API, such as `https://shop.example/admin-api`. */
  readonly url: string;
  readonly username: string;
  readonly password: string;
  readonly fetch?: typeof fetch;
}

export type Admin = <T>(query: string, variables?: object) => Promise<T>;

const LOGIN = `mutation ($username: String!, $password: String!) {
  login(username: $username, password: $password) { __typename }
}`;

/** Gives a GraphQL client for each piece of work. It signs in once, and again after an error. */
export function adminApi(settings: VendureSettings): (signal: AbortSignal) => Admin {
  const { url, username, password, fetch: send = fetch } = settings;
  let token: string | null = null;

  async function post(body: object, signal: AbortSignal): Promise<Response> {
    const response = await send(url, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        ...(token && { Authorization: `Bearer ${token}` }),
      },
      body: JSON.stringify(body),
      redirect: "manual",
      signal,
    });
    if (!response.ok) throw new Error(`Vendure answered ${response.status}.`);
    return response;
  }

  async function signIn(signal: AbortSignal): Promise<string> {
    const response = await post({ query: LOGIN, variables: { username, password } }, signal);
    const { data } = await response.json();
    const granted = response.headers.get("vendure-auth-token");
    if (granted && data?.login.__typename === "CurrentUser") return granted;
    throw new Error("Vendure refused the user name and password, or gives no bearer tokens.");
  }

  return (signal) => async (query, variables) => {
    token ??= await signIn(signal);
    const { data, errors } = await (await post({ query, variables }, signal)).json();
    if (!errors) return data;
    token = null;
    // Not the message: it may quote a variable, such as the code.
    throw new Error(`Vendure refused ${errors[0].path}: ${errors[0].extensions?.code}.`);
  };
}

/** Every item of a list. The query takes `$skip`, and calls its list `list`. */
export async function* each<T>(admin: Admin, query: string, variables: object): AsyncIterable<T> {
  for (let skip = 0; ; ) {
    type Page = { list: { items: T[]; totalItems: number } };
    const { list } = await admin<Page>(query, { ...variables, skip });
    yield* list.items;
    skip += list.items.length;
    if (list.items.length === 0 || skip >= list.totalItems) return;
  }
}
