export function count(number: number, noun = ""): string {
  return `${number.toLocaleString("en")}${noun && ` ${noun}${number === 1 ? "" : "s"}`}`;
}

export function bytes(number: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(number, 1)) / 3), 4);
  return `${Number((number / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function when(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function sentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.!?]$/.test(message) ? "" : ".");
}

export function looksLikeJson(text: string): boolean {
  return /^\s*[[{"]/.test(text);
}

const LINE_WIDTH = 72;

/** Indents JSON, and keeps what is short on one line. JSON.parse would round numbers and move keys. */
export function indented(text: string): string {
  if (!looksLikeJson(text)) return text;
  const open: { start: string; items: string[]; item: string }[] = [{ start: "", items: [], item: "" }];

  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]|[^\s[\]{},:"]+/g)) {
    const inner = open.at(-1);
    const outer = open.at(-2);
    if (!inner) return text;
    if (token === "{" || token === "[") open.push({ start: token, items: [], item: "" });
    else if (token === ",") inner.items.push(inner.item);
    else if (token === "}" || token === "]") {
      if (!outer) return text;
      const items = inner.item ? [...inner.items, inner.item] : inner.items;
      const line = items.join(", ");
      const margin = `\n${"  ".repeat(open.length - 2)}`;
      const body = line.length <= LINE_WIDTH ? line : `${margin}  ${items.join(`,${margin}  `)}${margin}`;
      outer.item += inner.start + body + token;
      open.pop();
    } else inner.item += token === ":" ? ": " : token;
    if (token === ",") inner.item = "";
  }
  return open.length === 1 && open[0]?.items.length === 0 ? open[0].item : text;
}
