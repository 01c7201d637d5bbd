import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { amend, link, type Params } from "../address";
import type { Column, Row, Table } from "../api";
import { Badge, Dialog, Empty, Heading, Loaded, More, Notice, Problem, Select } from "../parts";
import { useCommand, usePages, useQuery } from "../queries";
import { count, indented } from "../text";
import { KINDS, SubjectLinks } from "./tables";
import { UsageChart } from "./usage";

const TESTS = ["=", "contains", ">=", "<=", "is null"];
const NUMBER_TYPES = /^(smallint|integer|bigint|numeric|real|double precision)$/;
const CELL_LENGTH = 200;

/** Bytes that are printable ASCII, as most keys are, read better as text. */
function display(value: string, column: Column): string {
  if (column.name !== "key" || !/^\\x([2-6][0-9a-f]|7[0-9a-e])+$/.test(value) || column.type !== "bytea")
    return value;
  return `"${decodeURIComponent(value.slice(2).replace(/../g, "%$&"))}"`;
}

function EventDialog({
  row,
  columns,
  onClose,
}: {
  row: Row;
  columns: Column[];
  onClose: () => void;
}): JSX.Element {
  const message = row[columns.findIndex((column) => column.kind === "message")];
  return (
    <Dialog title="Event" onClose={onClose}>
      <dl>
        {columns.map((column, index) => {
          const value = row[index] ?? null;
          return (
            column.kind !== "message" && (
              <div key={index}>
                <dt>{column.name}</dt>
                <dd class={value === null ? "muted" : ""}>
                  <code>
                    {value === null
                      ? "null"
                      : column.type === "jsonb"
                        ? indented(value)
                        : display(value, column)}
                  </code>
                </dd>
              </div>
            )
          );
        })}
      </dl>
      {message && !message.endsWith("...") && (
        <a href={link("inspect", { text: message })}>Inspect its bytes</a>
      )}
    </Dialog>
  );
}

function EventGrid({ rows, columns }: { rows: Row[]; columns: Column[] }): JSX.Element {
  const [opened, setOpened] = useState<Row>();
  const ofKind = (kind: Column["kind"]) =>
    [...columns.entries()].filter(([, column]) => column.kind === kind);
  const [sources, fields] = [ofKind("source"), ofKind("field")];
  const reasonAt = columns.findIndex((column) => column.kind === "reason");
  const cells = (row: Row, shown: typeof fields) =>
    shown.map(([index, column]) => {
      const value = row[index] ?? null;
      return (
        <td
          key={index}
          class={`${NUMBER_TYPES.test(column.type) ? "number" : ""} ${value === null || column.kind === "source" ? "muted" : ""}`}
        >
          {value === null ? "null" : display(value, column).slice(0, CELL_LENGTH)}
        </td>
      );
    });

  return (
    <div class="grid events" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {[...sources, ...fields].map(([index, { name, type }]) => (
              <th key={index} title={type} class={NUMBER_TYPES.test(type) ? "number" : ""}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={index}
              tabIndex={0}
              onClick={() => getSelection()?.isCollapsed !== false && setOpened(row)}
              onKeyDown={(event) => {
                if (event.key !== "Enter") return;
                event.preventDefault();
                setOpened(row);
              }}
            >
              {cells(row, sources)}
              {row[reasonAt] ? (
                <td class="reason" colSpan={fields.length}>
                  {row[reasonAt]}
                </td>
              ) : (
                cells(row, fields)
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {opened && <EventDialog row={opened} columns={columns} onClose={() => setOpened(undefined)} />}
    </div>
  );
}

function FilterForm({
  params,
  columns,
  reload,
}: {
  params: Params;
  columns: Column[];
  reload: () => void;
}): JSX.Element {
  const [filter, setFilter] = useState({
    column: params.column ?? "",
    test: params.test ?? "=",
    value: params.value ?? "",
  });
  const names = columns.filter(({ kind }) => kind !== "message").map(({ name }) => name);
  const apply = (event: Event) => {
    event.preventDefault();
    amend(filter.column ? filter : { column: "", test: "", value: "" });
    reload();
  };
  return (
    <form class="toolbar" onSubmit={apply}>
      <Select
        label="Field"
        value={filter.column}
        options={[["", "No filter"], ...new Set([...names, filter.column].filter(Boolean))]}
        onChange={(column) => setFilter({ ...filter, column })}
      />
      {filter.column && (
        <Select
          label="Test"
          value={filter.test}
          options={TESTS}
          onChange={(test) => setFilter({ ...filter, test })}
        />
      )}
      {filter.column && filter.test !== "is null" && (
        <input
          aria-label="Value"
          placeholder="Value"
          value={filter.value}
          onInput={(event) => setFilter({ ...filter, value: event.currentTarget.value })}
        />
      )}
      <button>Show latest</button>
      {(params.bad || columns.some(({ kind }) => kind === "reason")) && (
        <label>
          <input
            type="checkbox"
            checked={Boolean(params.bad)}
            onChange={() => amend({ bad: params.bad ? undefined : 1 })}
          />
          Only bad rows
        </label>
      )}
    </form>
  );
}

function Events({ table, params }: { table: Table; params: Params }): JSX.Element {
  const { column, test = "=", value = "", bad } = params;
  const pages = usePages("events", { table: table.name, filter: { column, test, value, bad: Boolean(bad) } });

  // The form outlasts a query that fails, so that its filter can be put right.
  const [columns, setColumns] = useState<Column[]>([]);
  if (pages.data && pages.data.columns !== columns) setColumns(pages.data.columns);

  return (
    <>
      <FilterForm params={params} columns={columns} reload={pages.reload} />
      <Loaded query={pages}>
        {({ rows, columns, order, next }) => (
          <>
            {rows.length > 0 ? (
              <EventGrid rows={rows} columns={columns} />
            ) : (
              <Empty
                title={next ? "None among the latest rows" : column || bad ? "No row matches" : "No rows yet"}
              />
            )}
            <More pages={pages} label={column || bad ? "Search older rows" : "Show older rows"} />
            {rows.length > 0 && (
              <p class="muted">
                {count(rows.length, "row")},{" "}
                {order
                  ? `by ${order}, descending`
                  : order === ""
                    ? "from the end of the table's storage"
                    : "in no order, because the view has no key"}
                .
              </p>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Behind({ table, onRefreshed }: { table: Table; onRefreshed: () => void }): JSX.Element {
  const command = useCommand("change", onRefreshed);
  return (
    <>
      <Notice tone="warn">
        <span>
          {table.version !== null && table.latest_version !== null && table.version !== table.latest_version
            ? `This view is behind: it shows version ${table.version}, and the latest is ${table.latest_version}.`
            : "This view is behind."}{" "}
          {!table.is_owned && "Its owner can refresh it."}
        </span>
        {table.is_owned && (
          <button
            disabled={command.busy}
            onClick={() => command.run({ action: "refresh", name: table.name })}
          >
            Refresh view
          </button>
        )}
      </Notice>
      <Problem error={command.error} />
    </>
  );
}

export function TableScreen({ params }: { params: Params }): JSX.Element {
  const tables = useQuery("tables", {});
  return (
    <Loaded query={tables}>
      {(all) => {
        const table = all.find(({ name }) => name === params.name);
        if (!table)
          return <Empty title={`${params.name} is not a typed view, or a table of one of your sinks`} />;
        return (
          <>
            <Heading title={table.name} badges={<Badge>{KINDS[table.kind]}</Badge>}>
              <span>
                <SubjectLinks table={table} />
              </span>
              {table.sink && <a href={link("sinks")}>sink {table.sink}</a>}
            </Heading>
            {table.needs_refresh && <Behind table={table} onRefreshed={tables.reload} />}
            {table.message_column && table.kind !== "rejects" && table.is_readable && (
              <section class="card">
                <h2>Versions in {table.source}</h2>
                <UsageChart table={table.name} />
              </section>
            )}
            <Events key={`${table.version} ${table.needs_refresh}`} table={table} params={params} />
          </>
        );
      }}
    </Loaded>
  );
}
