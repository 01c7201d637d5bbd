// What every screen is made of.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { amend, here, link } from "./address";
import type { ApiError, Page, VersionName } from "./api";
import type { Pages, Query } from "./queries";
import { sentence } from "./text";

export type Tone = "good" | "warn" | "bad" | "plain";
interface Parent {
  children?: ComponentChildren;
}

export function Heading({
  title,
  badges,
  children,
}: Parent & { title: string; badges?: ComponentChildren }): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Schema registry`;
  }, [title]);
  return (
    <header class="heading">
      <h1>{title}</h1>
      {badges}
      <div class="actions">{children}</div>
    </header>
  );
}

export function Badge({ tone = "plain", children }: Parent & { tone?: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children }: Parent & { tone: Tone }): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Problem({ error, retry }: { error?: ApiError; retry?: () => void }): JSX.Element | null {
  if (!error) return null;
  return (
    <Notice tone="bad">
      <span>{sentence(error.message)}</span>
      {retry && <button onClick={retry}>Try again</button>}
    </Notice>
  );
}

export function Empty({ title, children }: Parent & { title: string }): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Shows a query's error, or that it is loading, or else what its data becomes. */
export function Loaded<Data>(props: {
  query: Query<Data>;
  children: (data: Data) => ComponentChildren;
}): JSX.Element {
  const { data, error, loading, reload } = props.query;
  if (error && !loading) return <Problem error={error} retry={reload} />;
  return (
    <div class="stack" aria-busy={loading}>
      {data === undefined ? <p class="loading">Loading…</p> : props.children(data)}
    </div>
  );
}

export function More({
  pages,
  label = "Show more",
}: {
  pages: Pages<Page<unknown>>;
  label?: string;
}): JSX.Element | null {
  if (pages.data?.next == null) return null;
  return (
    <>
      <Problem error={pages.moreError} />
      <button class="more" onClick={pages.more}>
        {pages.loading ? "Loading…" : label}
      </button>
    </>
  );
}

/** A heading that starts with "#" is that of a column of numbers. */
export function Grid({ head, children }: Parent & { head: string[] }): JSX.Element {
  return (
    <div class="grid" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} class={name.startsWith("#") ? "number" : ""}>
                {name.replace(/^#/, "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Tabs({ tabs, active }: { tabs: Record<string, string>; active: string }): JSX.Element {
  return (
    <nav class="tabs" aria-label="Sections">
      {Object.entries(tabs).map(([tab, label]) => (
        <a key={tab} href={here({ tab })} aria-current={tab === active ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** Its text is the address's parameter "search". */
export function Search({ value, label }: { value: string; label: string }): JSX.Element {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => amend({ search: event.currentTarget.value })}
    />
  );
}

interface SelectProps {
  label: string;
  value: string;
  /** Each is a value, or a value and its text. */
  options: (string | [string, string])[];
  onChange: (value: string) => void;
  disabled?: boolean;
}

export function Select({ label, value, options, onChange, disabled }: SelectProps): JSX.Element {
  return (
    <select
      aria-label={label}
      value={value}
      disabled={disabled}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {options.map((option) => {
        const [key, text] = typeof option === "string" ? [option, option] : option;
        return (
          <option key={key} value={key}>
            {text}
          </option>
        );
      })}
    </select>
  );
}

export function Dialog({
  title,
  onClose,
  children,
}: Parent & { title: string; onClose: () => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-label={title}>
      <div class="stack">
        <header class="heading">
          <h2>{title}</h2>
          <div class="actions">
            <button onClick={() => dialog.current?.close()}>Close</button>
          </div>
        </header>
        {children}
      </div>
    </dialog>
  );
}

export function VersionLink({ subject, version }: VersionName): JSX.Element {
  return (
    <a href={link("subject", { name: subject, version })}>
      {subject} v{version}
    </a>
  );
}

export function Commas({ children }: { children: ComponentChildren[] }): JSX.Element {
  return <>{children.flatMap((child, index) => (index > 0 ? [", ", child] : [child]))}</>;
}

/** The last step stands out, and the rest recedes. */
export function Path({ path }: { path: string }): JSX.Element {
  const [, parent, name] = /^\$\.?(.*?)("(?:[^"\\]|\\.)*"|\w+)$/.exec(path) ?? ["", "", path];
  return (
    <code class="path">
      <span class="muted">{parent}</span>
      {name === "$" ? "the schema" : name}
    </code>
  );
}
