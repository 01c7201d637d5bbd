import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { amend, type Params } from "../address";
import type { Inspection } from "../api";
import { Code } from "../code";
import { Commas, Empty, Heading, Loaded, Notice, Select, VersionLink } from "../parts";
import { useQuery } from "../queries";
import { bytes, count, indented, sentence } from "../text";

const MAX_FILE_BYTES = 8_000_000;
const MAX_LINKED_LENGTH = 100_000;

function encoded(text: string, choice: string): { text: string; encoding: string } {
  const hex = text.trim().replace(/(^|[\s,])0x|\\+x|[\s,:]/gi, "");
  return choice === "hex" || (choice === "" && /^([0-9a-f]{2})+$/i.test(hex))
    ? { text: hex, encoding: "hex" }
    : { text: text.trim().replaceAll("-", "+").replaceAll("_", "/"), encoding: "base64" };
}

function Answer({ framing, schema_id, format, type, size, versions, error, value }: Inspection): JSX.Element {
  const facts = {
    Size: count(size, "byte"),
    Framing: framing,
    "Schema id": schema_id,
    Format: format,
    Type: type,
    Subjects:
      versions.length > 0 ? (
        <Commas>
          {versions.map((version, index) => (
            <VersionLink key={index} {...version} />
          ))}
        </Commas>
      ) : null,
  };
  return (
    <>
      {error && <Notice tone="bad">{sentence(error)}</Notice>}
      <dl class="card">
        {Object.entries(facts).map(
          ([name, fact]) =>
            fact !== null && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{fact}</dd>
              </div>
            ),
        )}
      </dl>
      {value !== null && <Code text={indented(value)} label="Decoded value" />}
    </>
  );
}

export function InspectScreen({
  params: { text: linked = "", encoding = "" },
}: {
  params: Params;
}): JSX.Element {
  const [long, setLong] = useState("");
  const [refusal, setRefusal] = useState("");
  const text = linked || long;
  const request = text.trim() ? encoded(text, encoding) : null;
  const query = useQuery("inspect", request, 150);

  const enter = (entered: string) => {
    const fits = entered.length <= MAX_LINKED_LENGTH;
    setRefusal("");
    setLong(fits ? "" : entered);
    amend({ text: fits ? entered : "" });
  };
  const read = async (file?: File) => {
    if (!file) return;
    if (file.size > MAX_FILE_BYTES)
      return setRefusal(`${file.name} is larger than ${bytes(MAX_FILE_BYTES)}.`);
    amend({ encoding: "" });
    enter(
      Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => byte.toString(16).padStart(2, "0")).join(
        "",
      ),
    );
  };
  const drop = (event: DragEvent) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    void read(event.dataTransfer.files[0]);
  };

  return (
    <div class="stack drop" onDragOver={(event) => event.preventDefault()} onDrop={drop}>
      <Heading title="Inspect a message" />
      <textarea
        aria-label="Message"
        placeholder="Paste hex or base64, or drop a file"
        rows={5}
        spellcheck={false}
        value={text}
        onInput={(event) => enter(event.currentTarget.value)}
      />
      <div class="toolbar">
        <Select
          label="Encoding"
          value={encoding}
          onChange={(chosen) => amend({ encoding: chosen })}
          options={[
            ["", request && !encoding ? `Detected: ${request.encoding}` : "Detect the encoding"],
            "hex",
            "base64",
          ]}
        />
        <input
          type="file"
          aria-label="File"
          onChange={(event) => void read(event.currentTarget.files?.[0])}
        />
      </div>
      {refusal ? (
        <Notice tone="bad">{refusal}</Notice>
      ) : request ? (
        <Loaded query={query}>{(inspection) => <Answer {...inspection} />}</Loaded>
      ) : (
        <Empty title="What is in these bytes?">
          <p>
            Give a Kafka key or value, to see its framing, its schema and its content, or why it does not
            decode.
          </p>
        </Empty>
      )}
    </div>
  );
}
