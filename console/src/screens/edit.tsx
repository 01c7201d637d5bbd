import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { link, type Params } from "../address";
import type { Draft, Finding, Reference, Verdict } from "../api";
import { Editor } from "../code";
import { Badge, Heading, Loaded, Notice, Path, Problem, Select } from "../parts";
import { type Query, useCommand, useQuery, useSession } from "../queries";
import { count, indented, sentence } from "../text";
import { StoredEvents } from "./usage";

function FindingItem({ finding, children }: { finding: Finding; children: ComponentChildren }): JSX.Element {
  return (
    <div class="finding">
      <div>
        {children} <Path path={finding.path} />
      </div>
      <p>{finding.message}</p>
    </div>
  );
}

function Judgement({ verdict }: { verdict: Verdict }): JSX.Element {
  const { conflicts, level } = verdict;
  return (
    <>
      {conflicts.length > 0 ? (
        <Notice tone="bad">
          Not compatible under {level}: {count(conflicts.length, "problem")}.
        </Notice>
      ) : !verdict.is_new ? (
        <Notice tone="plain">The subject already has this schema.</Notice>
      ) : (
        <Notice tone="good">
          {verdict.is_first ? "Valid, as the first version." : `Compatible under ${level}.`}
        </Notice>
      )}
      {conflicts.map((conflict, index) => (
        <FindingItem key={index} finding={conflict}>
          <Badge tone="bad">
            {conflict.version === null
              ? conflict.rule
              : `${conflict.direction === "FORWARD" ? "breaks readers of" : conflict.direction ? "cannot read" : "against"} v${conflict.version}`}
          </Badge>
        </FindingItem>
      ))}
    </>
  );
}

function Advice({ advice }: Verdict): JSX.Element {
  return (
    <>
      {advice.length > 0 && <h2>Advice</h2>}
      {advice.map((finding, index) => (
        <FindingItem key={index} finding={finding}>
          <Badge tone={finding.severity === "advice" ? "plain" : "warn"}>{finding.severity}</Badge>
        </FindingItem>
      ))}
    </>
  );
}

function Check({ query }: { query: Query<Verdict> }): JSX.Element {
  if (query.error?.status === 422) return <Notice tone="bad">{sentence(query.error.message)}</Notice>;
  return <Loaded query={query}>{(verdict) => <Judgement verdict={verdict} />}</Loaded>;
}

function ReferenceRows({
  refs,
  onChange,
}: {
  refs: Reference[];
  onChange: (refs: Reference[]) => void;
}): JSX.Element {
  return (
    <>
      {refs.map((reference, index) => {
        const set = (changes: Partial<Reference>) => onChange(refs.with(index, { ...reference, ...changes }));
        return (
          <div class="toolbar" key={index}>
            <input
              aria-label="Name of the reference"
              placeholder="Type name or import path"
              value={reference.name}
              onInput={(event) => set({ name: event.currentTarget.value })}
            />
            <input
              aria-label="Subject of the reference"
              placeholder="Subject"
              value={reference.subject}
              onInput={(event) => set({ subject: event.currentTarget.value })}
            />
            <input
              aria-label="Version of the reference"
              placeholder="Latest"
              type="number"
              min="1"
              value={reference.version > 0 ? reference.version : ""}
              onInput={(event) => set({ version: event.currentTarget.valueAsNumber || -1 })}
            />
            <button onClick={() => onChange(refs.toSpliced(index, 1))}>Remove</button>
          </div>
        );
      })}
      <p>
        <button onClick={() => onChange([...refs, { name: "", subject: "", version: -1 }])}>
          Add a reference
        </button>
      </p>
    </>
  );
}

/** A draft stays in the browser until it is registered or discarded, so that nothing can lose it. */
function useDraft(start: Draft) {
  const { database, role } = useSession();
  const key = JSON.stringify(["draft", database, role, start.subject]);
  const [kept, setKept] = useState(() => JSON.parse(localStorage.getItem(key) ?? "null") as Draft | null);
  const [unsaved, setUnsaved] = useState(false);
  const [restarts, setRestarts] = useState(0);
  const draft = kept ?? start;

  const change = (changes: Partial<Draft>) => {
    setKept({ ...draft, ...changes });
    try {
      localStorage.setItem(key, JSON.stringify({ ...draft, ...changes }));
      setUnsaved(false);
    } catch {
      setUnsaved(true);
    }
  };
  const discard = () => {
    localStorage.removeItem(key);
    setKept(null);
    setRestarts(restarts + 1);
  };
  return { draft, change, discard, restarts, unsaved, isChanged: kept !== null };
}

function EditForm({ start }: { start: Draft }): JSX.Element {
  const { formats, is_writer } = useSession();
  const { draft, change, discard, restarts, unsaved, isChanged } = useDraft(start);
  const isComplete = draft.subject !== "" && draft.schema.trim() !== "";
  const check = useQuery("check", isComplete ? draft : null, 250);
  const register = useCommand("register", ({ subject, version }) => {
    discard();
    location.assign(link("subject", { name: subject, version }));
  });

  return (
    <>
      <Heading title={start.subject ? `New version of ${start.subject}` : "New subject"}>
        {isChanged && (
          <span class="muted">{unsaved ? "Too large to keep as a draft" : "Draft kept in this browser"}</span>
        )}
        {isChanged && <button onClick={() => confirm("Discard the draft?") && discard()}>Discard</button>}
        {is_writer && (
          <button class="primary" disabled={!isComplete || register.busy} onClick={() => register.run(draft)}>
            Register
          </button>
        )}
      </Heading>
      <Problem error={register.error} />
      <div class="columns wide-first">
        <div class="stack">
          <div class="toolbar">
            {!start.subject && (
              <input
                aria-label="Subject"
                placeholder="Subject, such as orders-value"
                value={draft.subject}
                onInput={(event) => change({ subject: event.currentTarget.value })}
              />
            )}
            <Select
              label="Format"
              value={draft.format}
              options={formats}
              onChange={(format) => change({ format })}
            />
          </div>
          <Editor key={restarts} initial={draft.schema} onChange={(schema) => change({ schema })} />
          <ReferenceRows refs={draft.refs} onChange={(refs) => change({ refs })} />
        </div>
        <aside class="stack" aria-label="Verdict">
          {isComplete ? (
            <Check query={check} />
          ) : (
            <Notice tone="plain">Give a subject and a schema, and the verdict appears here.</Notice>
          )}
          {start.subject && <h2>Stored events</h2>}
          {start.subject && (
            <StoredEvents
              subject={start.subject}
              touched={({ subject, version }) =>
                subject === start.subject && Boolean(check.data?.unreadable.includes(version))
              }
            />
          )}
          {check.data && <Advice {...check.data} />}
        </aside>
      </div>
    </>
  );
}

export function EditScreen({ params: { name, version } }: { params: Params }): JSX.Element {
  const base = useQuery("version", name ? { subject: name, version: Number(version ?? -1) } : null);
  if (!name) return <EditForm start={{ subject: "", schema: "", format: "AVRO", refs: [] }} />;
  return (
    <Loaded query={base}>
      {({ definition, format, refs }) => (
        <EditForm start={{ subject: name, schema: indented(definition), format, refs }} />
      )}
    </Loaded>
  );
}
