// All that a screen shows follows from the address, such as #/subject?name=orders&tab=text.
import { useEffect, useState } from "preact/hooks";

export type Params = Record<string, string | undefined>;
type NewParams = Record<string, string | number | undefined>;

function current(): { screen: string; params: Params } {
  const [screen = "", query] = location.hash.slice(2).split("?");
  return { screen: screen || "subjects", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(screen: string, params: NewParams = {}): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(params)) {
    if (value !== undefined && value !== "") query.set(key, String(value));
  }
  return `#/${screen}${query.size > 0 ? "?" : ""}${query}`;
}

/** The present screen with some other parameters. */
export function here(changes: NewParams): string {
  const { screen, params } = current();
  return link(screen, { ...params, ...changes });
}

/** Goes there without an entry in the browser's history. */
export function amend(changes: NewParams): void {
  history.replaceState(null, "", here(changes));
  dispatchEvent(new Event("hashchange"));
}

export function useAddress(): ReturnType<typeof current> {
  const [address, setAddress] = useState(current);
  useEffect(() => {
    const update = () => setAddress(current());
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return address;
}
