import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { here, link, type Params } from "../address";
import type { Definition, Subject, Version } from "../api";
import { Code } from "../code";
import { Badge, Empty, Grid, Heading, Loaded, More, Path, Search, Tabs, VersionLink } from "../parts";
import { usePages, useQuery, useSession } from "../queries";
import { indented, when } from "../text";
import { Compare, VersionChoice } from "./compare";
import { DeleteDialog } from "./delete";
import { SettingsForm } from "./settings";
import { StoredEvents } from "./usage";

const TABS = {
  fields: "Fields",
  text: "Text",
  history: "History",
  compare: "Compare",
  references: "References",
  events: "Stored events",
  settings: "Settings",
};
const HISTORY_PAGE = 100;

function Fields({ id, search }: { id: number; search: string }): JSX.Element {
  const pages = usePages("fields", { id, search }, 40);
  return (
    <>
      <div class="toolbar">
        <Search value={search} label="Filter by name or doc" />
      </div>
      <Loaded query={pages}>
        {({ rows }) =>
          rows.length === 0 ? (
            <Empty title={search ? "No field matches" : "This schema has no fields"}>
              <p>
                See <a href={here({ tab: "text" })}>its text</a>.
              </p>
            </Empty>
          ) : (
            <>
              <Grid head={["Field", "Type", "Null", "Default", "Doc"]}>
                {rows.map((field, index) => (
                  <tr key={index}>
                    <td>
                      <Path path={field.path} />
                    </td>
                    <td>
                      <code class="type">{field.type}</code>
                    </td>
                    <td class="muted">{field.nullable && "nullable"}</td>
                    <td>
                      <code>{field.default}</code>
                    </td>
                    <td class="prose">{field.doc}</td>
                  </tr>
                ))}
              </Grid>
              <More pages={pages} />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function History({
  subject,
  onDelete,
}: {
  subject: Subject;
  onDelete: (version: Version) => void;
}): JSX.Element {
  const [shown, setShown] = useState(HISTORY_PAGE);
  const { is_admin } = useSession();
  return (
    <>
      <Grid head={["Version", "#Id", "Registered", "By", "Checked under", ""]}>
        {subject.versions.slice(0, shown).map((entry, index) => (
          <tr key={entry.version}>
            <td>
              <a href={here({ version: entry.version, tab: "fields" })}>Version {entry.version}</a>{" "}
              {entry.deleted && <Badge tone="bad">deleted</Badge>}
            </td>
            <td class="number muted">{entry.schema_id}</td>
            <td>{when(entry.registered_at)}</td>
            <td>{entry.registered_by}</td>
            <td class="muted">{entry.admitted_under ?? "imported"}</td>
            <td>
              <div class="actions">
                {index + 1 < subject.versions.length && (
                  <a href={here({ version: entry.version, from: undefined, tab: "compare" })}>Changes</a>
                )}
                {is_admin && (
                  <button
                    class="quiet"
                    aria-label={`Delete version ${entry.version}`}
                    onClick={() => onDelete(entry)}
                  >
                    Delete
                  </button>
                )}
              </div>
            </td>
          </tr>
        ))}
      </Grid>
      {shown < subject.versions.length && (
        <button class="more" onClick={() => setShown(shown + HISTORY_PAGE)}>
          Show more
        </button>
      )}
    </>
  );
}

function References({ uses, used_by }: Definition): JSX.Element {
  return (
    <div class="columns">
      <section class="card">
        <h2>Refers to</h2>
        {uses.length === 0 && <p class="muted">No other schema.</p>}
        {uses.map((reference) => (
          <p key={reference.name}>
            <VersionLink {...reference} /> as <code>{reference.name}</code>
          </p>
        ))}
      </section>
      <section class="card">
        <h2>Referred to by</h2>
        {used_by.length === 0 && <p class="muted">No other schema.</p>}
        {used_by.map((referrer, index) => (
          <p key={index}>
            <VersionLink {...referrer} />
          </p>
        ))}
      </section>
    </div>
  );
}

function SubjectDetails({
  subject,
  params,
  reload,
}: {
  subject: Subject;
  params: Params;
  reload: () => void;
}): JSX.Element {
  const { is_writer, is_admin } = useSession();
  const { name, versions, settings } = subject;
  const latest = versions.find((entry) => !entry.deleted) ?? versions[0];
  const shown = params.version ? versions.find((entry) => String(entry.version) === params.version) : latest;
  const definition = useQuery("version", shown ? { subject: name, version: shown.version } : null);
  const [deleting, setDeleting] = useState<Version | "subject">();
  const tab = params.tab && Object.hasOwn(TABS, params.tab) ? params.tab : "fields";

  if (!shown) {
    return (
      <Empty title={`${name} has no version ${params.version}`}>
        <p>
          See <a href={link("subject", { name })}>its latest</a>.
        </p>
      </Empty>
    );
  }
  return (
    <>
      <Heading
        title={name}
        badges={
          <>
            {definition.data && <Badge>{definition.data.format}</Badge>}
            <Badge>{settings.level}</Badge>
            {settings.mode !== "READWRITE" && <Badge tone="warn">{settings.mode}</Badge>}
            {shown.deleted && <Badge tone="bad">deleted</Badge>}
          </>
        }
      >
        <span class="muted">Id {shown.schema_id}</span>
        <VersionChoice label="Version" param="version" versions={versions} chosen={shown} />
        {is_writer && (
          <a class="button primary" href={link("edit", { name, version: shown.version })}>
            New version
          </a>
        )}
      </Heading>
      <Tabs tabs={TABS} active={tab} />
      {tab === "fields" && <Fields id={shown.schema_id} search={params.search ?? ""} />}
      {tab === "text" && (
        <Loaded query={definition}>
          {(data) => <Code text={indented(data.definition)} label="Schema" />}
        </Loaded>
      )}
      {tab === "history" && <History subject={subject} onDelete={setDeleting} />}
      {tab === "compare" && <Compare subject={subject} after={shown} from={params.from} />}
      {tab === "references" && <Loaded query={definition}>{(data) => <References {...data} />}</Loaded>}
      {tab === "events" && <StoredEvents subject={name} />}
      {tab === "settings" && (
        <>
          <SettingsForm name={name} settings={settings} onChanged={reload} />
          {is_admin && (
            <p>
              <button class="danger" onClick={() => setDeleting("subject")}>
                Delete subject
              </button>
            </p>
          )}
        </>
      )}
      {deleting && (
        <DeleteDialog
          subject={subject}
          version={deleting === "subject" ? undefined : deleting}
          onClose={() => setDeleting(undefined)}
          onDeleted={reload}
        />
      )}
    </>
  );
}

export function SubjectScreen({ params }: { params: Params }): JSX.Element {
  const query = useQuery("subject", { subject: params.name ?? "" });
  return (
    <Loaded query={query}>
      {(subject) => <SubjectDetails subject={subject} params={params} reload={query.reload} />}
    </Loaded>
  );
}
