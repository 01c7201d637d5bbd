import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { amend, link, type Params } from "../address";
import { Badge, Empty, Grid, Heading, Loaded, More, Path, Search } from "../parts";
import { usePages, useSession } from "../queries";
import { when } from "../text";

function HowToBegin(): JSX.Element {
  return (
    <Empty title="The registry is empty">
      <p>
        {useSession().is_writer && (
          <>
            <a href={link("edit")}>Create a subject</a> here, or have a producer do it.{" "}
          </>
        )}
        Kafka clients need only this setting:
      </p>
      <pre>schema.registry.url={location.origin}</pre>
      <p>In SQL:</p>
      <pre>{`SELECT schema_registry.register('orders-key', '"string"');`}</pre>
    </Empty>
  );
}

function FieldMatches({ search }: { search: string }): JSX.Element {
  const pages = usePages("find_fields", { search }, 40);
  const unfinished = pages.data?.next != null && pages.data.rows.length < 50 && !pages.moreError;

  // Each reply covers as many subjects as fit in a moment.
  useEffect(() => {
    if (unfinished) pages.more();
  });
  return (
    <>
      <h2>Fields</h2>
      <Loaded query={pages}>
        {({ rows }) => (
          <>
            {rows.length === 0 && (
              <p class="muted">{unfinished ? "Searching…" : `No field is called “${search}”.`}</p>
            )}
            {rows.length > 0 && (
              <Grid head={["Subject", "Field", "Type", "Doc"]}>
                {rows.map((row, index) => (
                  <tr key={index}>
                    <td>
                      <a href={link("subject", { name: row.subject, search })}>{row.subject}</a>
                    </td>
                    <td>
                      <Path path={row.path} />
                    </td>
                    <td>
                      <code class="type">{row.type}</code>
                    </td>
                    <td class="muted">{row.doc}</td>
                  </tr>
                ))}
              </Grid>
            )}
            {!unfinished && <More pages={pages} />}
          </>
        )}
      </Loaded>
    </>
  );
}

export function SubjectsScreen({ params }: { params: Params }): JSX.Element {
  const search = params.search?.trim() ?? "";
  const deleted = Boolean(params.deleted);
  const pages = usePages("subjects", { search, deleted }, 20);

  return (
    <>
      <Heading title="Subjects">
        {useSession().is_writer && (
          <a class="button primary" href={link("edit")}>
            New subject
          </a>
        )}
      </Heading>
      <div class="toolbar">
        <Search value={params.search ?? ""} label="Find a subject or a field" />
        <label>
          <input
            type="checkbox"
            checked={deleted}
            onChange={() => amend({ deleted: deleted ? undefined : 1 })}
          />
          Include deleted
        </label>
      </div>
      <Loaded query={pages}>
        {({ rows }) =>
          rows.length > 0 ? (
            <>
              <Grid head={["Subject", "Format", "#Version", "#Id", "Compatibility", "Registered"]}>
                {rows.map((row) => (
                  <tr key={row.subject}>
                    <td>
                      <a href={link("subject", { name: row.subject })}>{row.subject}</a>{" "}
                      {row.deleted && <Badge tone="bad">deleted</Badge>}
                    </td>
                    <td>
                      <Badge>{row.format}</Badge>
                    </td>
                    <td class="number">{row.version}</td>
                    <td class="number muted">{row.schema_id}</td>
                    <td class="muted">{row.level}</td>
                    <td class="muted">
                      {when(row.registered_at)}, by {row.registered_by}
                    </td>
                  </tr>
                ))}
              </Grid>
              <More pages={pages} />
            </>
          ) : search || pages.loading ? (
            <p class="muted">No subject is called “{search}”.</p>
          ) : (
            <HowToBegin />
          )
        }
      </Loaded>
      {search && <FieldMatches search={search} />}
    </>
  );
}
