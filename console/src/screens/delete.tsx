import type { JSX } from "preact";
import { link } from "../address";
import type { Subject, Version } from "../api";
import { Commas, Dialog, Loaded, Notice, Problem, VersionLink } from "../parts";
import { useCommand, useQuery } from "../queries";
import { Holdings } from "./usage";

interface Props {
  subject: Subject;
  /** Without one, the whole subject goes. */
  version?: Version;
  onClose: () => void;
  onDeleted: () => void;
}

export function DeleteDialog({
  subject: { name, versions },
  version,
  onClose,
  onDeleted,
}: Props): JSX.Element {
  const going = version ? [version] : versions;
  const permanent = going.every((entry) => entry.deleted);
  const dependents = useQuery("dependents", { subject: name, version: version?.version });
  const command = useCommand("change", () => {
    onClose();
    if (permanent && going.length === versions.length) location.assign(link("subjects"));
    else onDeleted();
  });
  const confirm = () =>
    command.run({
      action: version ? "delete_version" : "delete_subject",
      name,
      version: version?.version,
      permanent,
    });

  return (
    <Dialog title={`Delete ${version ? `version ${version.version} of ` : ""}${name}?`} onClose={onClose}>
      <p>
        {permanent
          ? "It is already hidden, and will now be removed for good."
          : "It will be hidden from clients, and can then be removed for good."}{" "}
        Stored events still decode in SQL.
      </p>
      <Loaded query={dependents}>
        {({ used_by, tables }) => (
          <>
            {used_by.length > 0 ? (
              <Notice tone="warn">
                <span>
                  These refer to it, and must go first:{" "}
                  <Commas>
                    {used_by.map((referrer, index) => (
                      <VersionLink key={index} {...referrer} />
                    ))}
                  </Commas>
                </span>
              </Notice>
            ) : (
              <p class="muted">No other schema refers to it.</p>
            )}
            <Holdings
              tables={tables}
              touched={(held) => held.subject === name && (!version || held.version === version.version)}
            />
            <Problem error={command.error} />
            <div class="actions">
              <button class="danger" disabled={command.busy} onClick={confirm}>
                {permanent ? "Delete for good" : "Delete"}
              </button>
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
