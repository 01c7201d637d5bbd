import type { JSX } from "preact";
import { link } from "../address";
import type { Table, VersionName } from "../api";
import { Commas, Loaded, VersionLink } from "../parts";
import { useQuery } from "../queries";
import { bytes, count } from "../text";

/** `touched` picks the versions that a change or a delete concerns. */
interface Marking {
  touched?: (version: VersionName) => boolean;
}

export function UsageChart({ table, touched }: Marking & { table: string }): JSX.Element {
  return (
    <Loaded query={useQuery("usage", { table })}>
      {({ schemas, share }) => {
        const most = Math.max(...schemas.map((schema) => schema.messages));
        const about = share < 1 ? "about " : "";
        return (
          <>
            {schemas.length === 0 && <p class="muted">It holds no messages.</p>}
            <div class="chart">
              {schemas.map(({ schema_id, versions, messages, bytes: size, bad }) => (
                <div key={schema_id} class={touched && versions.some(touched) ? "touched" : ""}>
                  <span>
                    {versions.length === 0 &&
                      (schema_id === null ? "No header" : `Id ${schema_id}, in no subject`)}
                    <Commas>
                      {versions.map((version, index) => (
                        <VersionLink key={index} {...version} />
                      ))}
                    </Commas>
                  </span>
                  <meter
                    value={messages}
                    max={most}
                    aria-label="Messages"
                    class={bad === messages ? "bad" : ""}
                  />
                  <span class="amount">
                    {touched && versions.some(touched) && <span class="bad">affects </span>}
                    {about}
                    {count(messages, "event")} <span class="muted">{bytes(size)}</span>{" "}
                    {bad > 0 && <span class="bad">{count(bad)} bad</span>}
                  </span>
                </div>
              ))}
            </div>
            {share < 1 && (
              <p class="muted">
                Estimated from {(100 * share).toPrecision(2)}% of the table, so a rare version may be missing.{" "}
                <code>schema_registry.usage</code> counts exactly.
              </p>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

export function TableLink({ table }: { table: Table }): JSX.Element {
  return table.is_readable ? (
    <a href={link("table", { name: table.name })}>{table.name}</a>
  ) : (
    <span title="You may not read it">{table.name}</span>
  );
}

/** Several views may show one table, which is then counted once. */
export function Holdings({ tables, touched }: Marking & { tables: Table[] }): JSX.Element {
  return (
    <>
      {tables.length === 0 && <p class="muted">No typed view, and none of your sinks, uses this subject.</p>}
      {[...new Set(tables.map((table) => table.source))].map((source) => {
        const group = tables.filter((table) => table.source === source);
        const counted = group.find((table) => table.is_readable && table.message_column);
        const sink = group.find((table) => table.sink)?.sink;
        return (
          <section key={source} class="card">
            <h3>
              <Commas>
                {group.map((table) => (
                  <TableLink key={table.name} table={table} />
                ))}
              </Commas>
              {sink && <span class="muted"> · filled by sink {sink}</span>}
            </h3>
            {counted && <UsageChart table={counted.name} touched={touched} />}
          </section>
        );
      })}
    </>
  );
}

export function StoredEvents({ subject, touched }: Marking & { subject: string }): JSX.Element {
  return (
    <Loaded query={useQuery("dependents", { subject })}>
      {({ tables }) => <Holdings tables={tables} touched={touched} />}
    </Loaded>
  );
}
