import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { link } from "../address";
import type { Action, Partition, Sink } from "../api";
import { Badge, Commas, Empty, Grid, Heading, Loaded, Notice, Problem, type Tone } from "../parts";
import { useCommand, useQuery } from "../queries";
import { count } from "../text";
import { TableLink } from "./usage";

const POLL_MILLISECONDS = 2000;
const RATE_SAMPLES = 6;

/** The worst comes first. */
const STATES: [string, Tone][] = [
  ["stopped", "bad"],
  ["paused", "plain"],
  ["waiting", "warn"],
  ["running", "good"],
];

function State({ partitions }: { partitions: Partition[] }): JSX.Element {
  const [state, tone] = STATES.find(([name]) => partitions.some(({ state }) => state === name)) ?? [];
  return <Badge tone={tone}>{state}</Badge>;
}

/** Offsets passed in a second, over the last few polls. A partition that is new or has gone back adds nothing. */
function useRate(partitions: Partition[]): number | undefined {
  const samples = useRef<{ time: number; offsets: Map<string, bigint> }[]>([]);
  const [rate, setRate] = useState<number>();

  useEffect(() => {
    const offsets = new Map<string, bigint>();
    for (const { topic, partition, next_offset } of partitions) {
      if (next_offset !== null) offsets.set(`${topic} ${partition}`, BigInt(next_offset));
    }
    const time = performance.now();
    const first = samples.current[0];
    samples.current = [...samples.current, { time, offsets }].slice(-RATE_SAMPLES);
    if (!first) return;
    let passed = 0;
    for (const [name, offset] of offsets)
      passed += Math.max(Number(offset - (first.offsets.get(name) ?? offset)), 0);
    setRate((1000 * passed) / (time - first.time));
  }, [partitions]);
  return rate;
}

function SinkCard({ sink, onChanged }: { sink: Sink; onChanged: () => void }): JSX.Element {
  const { name, partitions, tables } = sink;
  const command = useCommand("change", onChanged);
  const rate = useRate(partitions);
  const [expanded, setExpanded] = useState(false);
  const rejects = tables.find(({ kind }) => kind === "rejects");
  const rejected = partitions.reduce((sum, partition) => sum + partition.rejected, 0);
  const lags = partitions.flatMap(({ lag }) => lag ?? []);
  const errors = [...new Set(partitions.flatMap(({ error }) => error ?? []))];
  const isHalted = (partition: Partition) => partition.state === "paused" || partition.state === "stopped";
  const button = (action: Action["action"], label: string) => (
    <button disabled={command.busy} onClick={() => command.run({ action, name })}>
      {label}
    </button>
  );

  return (
    <section class="card" aria-label={name}>
      <header class="heading">
        <h2>{name}</h2>
        <State partitions={partitions} />
        <Badge>{sink.mode}</Badge>
        <span class="muted">
          {sink.topics.join(", ")} →{" "}
          <Commas>
            {tables
              .filter((table) => table !== rejects)
              .map((table) => (
                <TableLink key={table.name} table={table} />
              ))}
          </Commas>
        </span>
        <div class="actions">
          {button("replay", "Replay rejects")}
          {partitions.some(isHalted) && button("resume", "Resume")}
          {!partitions.every(isHalted) && button("pause", "Pause")}
        </div>
      </header>
      <dl class="figures">
        <div>
          <dt>Lag</dt>
          <dd>{lags.length > 0 ? count(lags.reduce((sum, lag) => sum + lag)) : "–"}</dd>
        </div>
        <div>
          <dt>Records a second</dt>
          <dd>{rate === undefined ? "–" : count(Number(rate.toPrecision(2)))}</dd>
        </div>
        <div>
          <dt>Rejected</dt>
          <dd>
            {rejects ? (
              <a href={link("table", { name: rejects.name })} title="See the rejects">
                {count(rejected)}
              </a>
            ) : (
              count(rejected)
            )}
          </dd>
        </div>
      </dl>
      {errors.slice(0, 5).map((error) => (
        <Notice key={error} tone="warn">
          {error}
        </Notice>
      ))}
      <Problem error={command.error} />
      {command.result?.replayed != null && (
        <Notice tone="good">Replayed {count(command.result.replayed, "record")}.</Notice>
      )}
      <details onToggle={(event) => setExpanded(event.currentTarget.open)}>
        <summary>{count(partitions.filter(({ topic }) => topic !== null).length, "partition")}</summary>
        {expanded && (
          <Grid head={["Topic", "#Partition", "#Next offset", "#Lag", "#Rejected", "State"]}>
            {partitions.map((partition, index) => (
              <tr key={index}>
                <td>{partition.topic}</td>
                <td class="number">{partition.partition}</td>
                <td class="number">{partition.next_offset}</td>
                <td class="number">{partition.lag}</td>
                <td class="number">{partition.rejected}</td>
                <td>
                  <State partitions={[partition]} /> <span class="muted">{partition.error}</span>
                </td>
              </tr>
            ))}
          </Grid>
        )}
      </details>
    </section>
  );
}

export function SinksScreen(): JSX.Element {
  const query = useQuery("sinks", {});
  const { loading, reload } = query;

  useEffect(() => {
    if (loading) return;
    const timer = setInterval(() => document.hidden || reload(), POLL_MILLISECONDS);
    return () => clearInterval(timer);
  }, [loading, reload]);

  return (
    <>
      <Heading title="Sinks" />
      <Loaded query={{ ...query, loading: loading && !query.data && !query.error }}>
        {(sinks) =>
          sinks.length > 0 ? (
            sinks.map((sink) => <SinkCard key={sink.name} sink={sink} onChanged={reload} />)
          ) : (
            <Empty title="Your role has no sinks">
              <p>
                A sink keeps a table filled from Kafka topics. Create one, and run{" "}
                <code>schema-registry-kafka</code>:
              </p>
              <pre>{"SELECT schema_registry.create_sink('orders', '{orders}', mode => 'append');"}</pre>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
