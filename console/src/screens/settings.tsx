import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Settings } from "../api";
import { Heading, Loaded, Problem, Select } from "../parts";
import { useCommand, useQuery, useSession } from "../queries";

const MEANINGS: Record<string, string> = {
  BACKWARD: "A new version must read what the previous one wrote.",
  BACKWARD_TRANSITIVE: "A new version must read what every earlier one wrote.",
  FORWARD: "The previous version must read what a new one writes.",
  FORWARD_TRANSITIVE: "Every earlier version must read what a new one writes.",
  FULL: "A new version and the previous one must read each other.",
  FULL_TRANSITIVE: "A new version and every earlier one must read each other.",
  NONE: "Any new version is accepted.",
  DENY_ALL: "No new version is accepted.",
  READWRITE: "Versions can be registered and deleted.",
  READONLY: "Nothing can be registered or deleted.",
  READONLY_OVERRIDE: "The same as READONLY, and a subject's own mode does not lift it.",
  IMPORT: "Versions come from another registry, with their ids.",
};

interface Props {
  /** A subject, or null for the whole registry. */
  name: string | null;
  settings: Settings;
  onChanged: () => void;
}

function Setting({
  name,
  settings,
  onChanged,
  kind,
  label,
}: Props & { kind: "level" | "mode"; label: string }): JSX.Element {
  const session = useSession();
  const saved = settings[`own_${kind}`] ?? "";
  const [chosen, setChosen] = useState(saved);
  const command = useCommand("change", onChanged);
  const inherited = `${name === null ? "Default" : "Inherited"}${saved ? "" : ` (${settings[kind]})`}`;

  return (
    <section class="card">
      <h2>{label}</h2>
      <div class="toolbar">
        <Select
          label={label}
          value={chosen}
          onChange={setChosen}
          disabled={!session.is_admin}
          options={[["", inherited], ...session[`${kind}s`]]}
        />
        {chosen !== saved && (
          <button
            class="primary"
            disabled={command.busy}
            onClick={() => command.run({ action: kind, name, setting: chosen || null })}
          >
            Save
          </button>
        )}
        {chosen === saved && command.result && (
          <span class="good" role="status">
            Saved
          </span>
        )}
      </div>
      <p class="muted">{MEANINGS[chosen || (saved ? "" : settings[kind])]}</p>
      <Problem error={command.error} />
    </section>
  );
}

export function SettingsForm(props: Props): JSX.Element {
  return (
    <>
      <div class="columns">
        <Setting {...props} kind="level" label="Compatibility" />
        <Setting {...props} kind="mode" label="Mode" />
      </div>
      {!useSession().is_admin && <p class="muted">Only an admin of the registry can change these.</p>}
    </>
  );
}

export function SettingsScreen(): JSX.Element {
  const query = useQuery("session", {});
  return (
    <>
      <Heading title="Settings" />
      <p class="muted">A subject of the default context inherits these, unless it has its own.</p>
      <Loaded query={query}>
        {({ settings }) => <SettingsForm name={null} settings={settings} onChanged={query.reload} />}
      </Loaded>
    </>
  );
}
