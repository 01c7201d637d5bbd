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

/** Indents JSON, and keeps what is short on one line. JSON.stringify would round numbers and move keys. */
export function indented(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const tokens = text.match(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}:]|[^\s[\]{},:"]+/g) ?? [];
  let at = 0;

  const value = (margin: string): string => {
    const first = tokens[at++] ?? "";
    if (tokens[at] === ":") {
      at++;
      return `${first}: ${value(margin)}`;
    }
    if (first !== "{" && first !== "[") return first;

    const inner = `${margin}  `;
    const items = [];
    while (tokens[at] !== "}" && tokens[at] !== "]") items.push(value(inner));
    const line = items.join(", ");
    return (
      first + (line.length <= LINE_WIDTH ? line : inner + items.join(`,${inner}`) + margin) + tokens[at++]
    );
  };
  return value("\n");
}
