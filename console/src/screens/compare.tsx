import type { JSX } from "preact";
import { here } from "../address";
import type { Change, Subject, Version } from "../api";
import { SideBySide } from "../code";
import { Badge, Empty, Grid, Loaded, Path, Select, type Tone } from "../parts";
import { useQuery } from "../queries";
import { count, indented } from "../text";

export function VersionChoice(props: {
  label: string;
  param: string;
  versions: Version[];
  chosen: Version;
}): JSX.Element {
  return (
    <Select
      label={props.label}
      value={String(props.chosen.version)}
      options={props.versions.map(({ version, deleted }) => [
        String(version),
        `Version ${version}${deleted ? " (deleted)" : ""}`,
      ])}
      onChange={(version) => location.assign(here({ [props.param]: version }))}
    />
  );
}

const WORDS: Record<Change["change"], [string, Tone]> = {
  added: ["Added", "good"],
  removed: ["Removed", "bad"],
  renamed: ["Renamed", "warn"],
  retyped: ["Retyped", "warn"],
  default: ["New default", "plain"],
  doc: ["New doc", "plain"],
};

function Safety({ safe }: { safe: boolean }): JSX.Element {
  return safe ? <span class="muted">yes</span> : <Badge tone="bad">no</Badge>;
}

function Changes({ before, after }: { before: Version; after: Version }): JSX.Element {
  const diff = useQuery("diff", { old: before.schema_id, new: after.schema_id });
  return (
    <Loaded query={diff}>
      {({ changes, count: total }) =>
        total === 0 ? (
          <p class="muted">No field differs.</p>
        ) : (
          <>
            <Grid
              head={[
                "Change",
                "Field",
                "Was",
                "Is",
                `v${after.version} reads v${before.version}`,
                `v${before.version} reads v${after.version}`,
              ]}
            >
              {changes.map((change, index) => (
                <tr key={index}>
                  <td>
                    <Badge tone={WORDS[change.change][1]}>{WORDS[change.change][0]}</Badge>
                  </td>
                  <td>
                    <Path path={change.path} />
                  </td>
                  <td>
                    <code class="type">{change.old}</code>
                  </td>
                  <td>
                    <code class="type">{change.new}</code>
                  </td>
                  <td>
                    <Safety safe={change.backward} />
                  </td>
                  <td>
                    <Safety safe={change.forward} />
                  </td>
                </tr>
              ))}
            </Grid>
            {total > changes.length && (
              <p class="muted">And {count(total - changes.length, "more change")}.</p>
            )}
          </>
        )
      }
    </Loaded>
  );
}

export function Compare({
  subject,
  after,
  from,
}: {
  subject: Subject;
  after: Version;
  from?: string;
}): JSX.Element {
  const { name, versions } = subject;
  const before =
    versions.find(({ version }) => String(version) === from) ??
    versions.find(({ version }) => version < after.version) ??
    versions.findLast((other) => other !== after);
  const oldText = useQuery("version", before ? { subject: name, version: before.version } : null);
  const newText = useQuery("version", { subject: name, version: after.version });

  if (!before) return <Empty title="There is only one version" />;
  return (
    <>
      <div class="toolbar">
        From <VersionChoice label="Old version" param="from" versions={versions} chosen={before} />
        to <VersionChoice label="New version" param="version" versions={versions} chosen={after} />
      </div>
      <Changes before={before} after={after} />
      <Loaded query={oldText}>
        {(a) => (
          <Loaded query={newText}>
            {(b) => <SideBySide before={indented(a.definition)} after={indented(b.definition)} />}
          </Loaded>
        )}
      </Loaded>
    </>
  );
}
