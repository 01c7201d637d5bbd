// The gateway's console routes. Each is the SQL function _console_NAME.

export interface Settings {
  level: string;
  own_level: string | null;
  mode: string;
  own_mode: string | null;
}

export interface Session {
  role: string;
  database: string;
  is_writer: boolean;
  is_admin: boolean;
  formats: string[];
  levels: string[];
  modes: string[];
  settings: Settings;
}

export interface Version {
  version: number;
  schema_id: number;
  deleted: boolean;
  registered_at: string;
  registered_by: string;
  admitted_under: string | null;
}

export interface Subject {
  name: string;
  settings: Settings;
  versions: [Version, ...Version[]];
}

export interface VersionName {
  subject: string;
  version: number;
}

export interface Reference extends VersionName {
  name: string;
}

export interface Definition {
  format: string;
  definition: string;
  refs: Reference[];
  uses: Reference[];
  used_by: VersionName[];
}

export interface Field {
  path: string;
  type: string;
  nullable: boolean;
  default: string | null;
  doc: string | null;
}

export interface Change {
  path: string;
  change: "added" | "removed" | "renamed" | "retyped" | "default" | "doc";
  old: string | null;
  new: string | null;
  backward: boolean;
  forward: boolean;
}

export interface Draft {
  subject: string;
  schema: string;
  format: string;
  refs: Reference[];
}

export interface Finding {
  path: string;
  rule: string;
  message: string;
}

export interface Verdict {
  conflicts: (Finding & { version: number | null; direction: string | null })[];
  advice: (Finding & { severity: string })[];
  /** The versions whose events the draft cannot read, under any level. */
  unreadable: number[];
  is_new: boolean;
  is_first: boolean;
  level: string;
}

export interface Table {
  name: string;
  kind: "view" | "table" | "rejects";
  source: string;
  message_column: string | null;
  sink: string | null;
  subjects: string[];
  version: number | null;
  latest_version: number | null;
  needs_refresh: boolean;
  is_readable: boolean;
  is_owned: boolean;
}

export interface Column {
  name: string;
  type: string;
  kind: "source" | "field" | "reason" | "message";
}

export type Row = (string | null)[];

export interface Filter {
  column?: string;
  test?: string;
  value?: string;
  bad?: boolean;
}

export interface Usage {
  share: number;
  schemas: {
    schema_id: number | null;
    versions: VersionName[];
    messages: number;
    bytes: number;
    bad: number;
  }[];
}

export interface Inspection {
  framing: string | null;
  schema_id: number | null;
  format: string | null;
  type: string | null;
  size: number;
  error: string | null;
  value: string | null;
  versions: VersionName[];
}

export interface Partition {
  topic: string | null;
  partition: number | null;
  next_offset: string | null;
  lag: number | null;
  rejected: number;
  state: string;
  error: string | null;
}

export interface Sink {
  name: string;
  mode: string;
  topics: string[];
  partitions: Partition[];
  tables: Table[];
}

export interface Action {
  action: "level" | "mode" | "delete_version" | "delete_subject" | "refresh" | "pause" | "resume" | "replay";
  name: string | null;
  setting?: string | null;
  version?: number;
  permanent?: boolean;
}

/** `next` goes into the next request as `after`, and is null at the end. */
export interface Page<Item> {
  rows: Item[];
  next: unknown;
}

type Nothing = Record<string, never>;

/** What each route takes, and what it gives. */
interface Routes {
  session: [Nothing, Session];
  subjects: [
    { search: string; deleted: boolean },
    Page<Version & { subject: string; format: string; level: string }>,
  ];
  find_fields: [{ search: string }, Page<Pick<Field, "path" | "type" | "doc"> & { subject: string }>];
  subject: [{ subject: string }, Subject];
  version: [VersionName, Definition];
  fields: [{ id: number; search: string }, Page<Field>];
  diff: [
    { old: number; new: number },
    { changes: Change[]; count: number; backward: boolean; forward: boolean },
  ];
  dependents: [{ subject: string; version?: number }, { used_by: VersionName[]; tables: Table[] }];
  check: [Draft, Verdict];
  tables: [Nothing, Table[]];
  events: [{ table: string; filter: Filter }, Page<Row> & { columns: Column[]; order: string | null }];
  usage: [{ table: string }, Usage];
  inspect: [{ text: string; encoding: string }, Inspection];
  sinks: [Nothing, Sink[]];
  register: [Draft, VersionName];
  change: [Action, { replayed: number | null }];
}

export type Route = keyof Routes;
export type Request<R extends Route> = Routes[R][0];
export type Reply<R extends Route> = Routes[R][1];

export class ApiError extends Error {
  /** The status is 0 if there was no answer. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export async function call<R extends Route>(route: R, request: Request<R>): Promise<Reply<R>> {
  let response: Response;
  let reply: unknown;
  try {
    // A relative address would inherit any login in the page's own, which fetch refuses.
    response = await fetch(`${location.origin}/console/api/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
    reply = await response.json();
  } catch {
    throw new ApiError("The gateway does not answer.", 0);
  }
  if (!response.ok) throw new ApiError((reply as { message: string }).message, response.status);
  return reply as Reply<R>;
}
