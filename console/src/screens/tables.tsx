import type { JSX } from "preact";
import { link, type Params } from "../address";
import type { Table } from "../api";
import { Badge, Commas, Empty, Grid, Heading, Loaded, Search } from "../parts";
import { useQuery } from "../queries";
import { TableLink } from "./usage";

export const KINDS = { view: "typed view", table: "sink table", rejects: "rejects" };

export function SubjectLinks({ table }: { table: Table }): JSX.Element {
  return (
    <Commas>
      {table.subjects.map((name) => (
        <a key={name} href={link("subject", { name })}>
          {name}
        </a>
      ))}
    </Commas>
  );
}

export function TablesScreen({ params: { search = "" } }: { params: Params }): JSX.Element {
  const matches = (table: Table) =>
    table.kind !== "rejects" &&
    [table.name, ...table.subjects].join(" ").toLowerCase().includes(search.toLowerCase());
  return (
    <>
      <Heading title="Events" />
      <div class="toolbar">
        <Search value={search} label="Find a view or a table" />
      </div>
      <Loaded query={useQuery("tables", {})}>
        {(tables) =>
          tables.some(matches) ? (
            <Grid head={["Name", "Kind", "Subject", "From", "State"]}>
              {tables.filter(matches).map((table) => (
                <tr key={table.name}>
                  <td>
                    <TableLink table={table} />
                  </td>
                  <td>
                    <Badge>{KINDS[table.kind]}</Badge>
                  </td>
                  <td>
                    <SubjectLinks table={table} />
                  </td>
                  <td class="muted">{table.sink ? `sink ${table.sink}` : table.source}</td>
                  <td>
                    {table.version !== null && <span class="muted">version {table.version} </span>}
                    {table.needs_refresh && <Badge tone="warn">behind</Badge>}{" "}
                    {!table.is_readable && <Badge>no access</Badge>}
                  </td>
                </tr>
              ))}
            </Grid>
          ) : search ? (
            <Empty title="Nothing matches" />
          ) : (
            <Empty title="No typed view or sink table yet">
              <p>A typed view shows a table of messages as columns:</p>
              <pre>
                {"SELECT schema_registry.create_typed_view('orders', 'events', 'value', 'orders-value');"}
              </pre>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
