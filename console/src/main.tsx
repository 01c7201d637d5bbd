import { type JSX, render } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { link, type Params, useAddress } from "./address";
import { Empty, Loaded, Select } from "./parts";
import { SessionContext, useQuery } from "./queries";
import { EditScreen } from "./screens/edit";
import { TableScreen } from "./screens/events";
import { InspectScreen } from "./screens/inspect";
import { SettingsScreen } from "./screens/settings";
import { SinksScreen } from "./screens/sinks";
import { SubjectScreen } from "./screens/subject";
import { SubjectsScreen } from "./screens/subjects";
import { TablesScreen } from "./screens/tables";
import "./style.css";

const SECTIONS = {
  subjects: "Subjects",
  tables: "Events",
  sinks: "Sinks",
  inspect: "Inspect",
  settings: "Settings",
};

const SCREENS = new Map<string, [(props: { params: Params }) => JSX.Element, keyof typeof SECTIONS]>([
  ["subjects", [SubjectsScreen, "subjects"]],
  ["subject", [SubjectScreen, "subjects"]],
  ["edit", [EditScreen, "subjects"]],
  ["tables", [TablesScreen, "tables"]],
  ["table", [TableScreen, "tables"]],
  ["sinks", [SinksScreen, "sinks"]],
  ["inspect", [InspectScreen, "inspect"]],
  ["settings", [SettingsScreen, "settings"]],
]);

function ThemeChoice(): JSX.Element {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "light dark");
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    localStorage.setItem("theme", theme);
  }, [theme]);
  return (
    <Select
      label="Theme"
      value={theme}
      onChange={setTheme}
      options={[
        ["light dark", "Auto"],
        ["light", "Light"],
        ["dark", "Dark"],
      ]}
    />
  );
}

function focusSearch(event: KeyboardEvent): void {
  const search = document.querySelector<HTMLInputElement>("input[type=search]");
  if (event.key === "/" && search && !document.activeElement?.matches("input, textarea, select, .code")) {
    event.preventDefault();
    search.focus();
  }
}

function App(): JSX.Element {
  const { screen, params } = useAddress();
  const session = useQuery("session", {});
  const [Screen, section] = SCREENS.get(screen) ?? [];
  const place = `${screen} ${params.name}`;
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    main.current?.focus();
    scrollTo(0, 0);
  }, [place]);

  return (
    <>
      <header class="top">
        <a class="brand" href={link("subjects")}>
          <img src="/console/icon.svg" alt="" width="20" height="20" />
          Schema registry
        </a>
        <nav aria-label="Main">
          {Object.entries(SECTIONS).map(([name, label]) => (
            <a key={name} href={link(name)} aria-current={name === section ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <div class="actions">
          {session.data && (
            <span class="muted">
              {session.data.role} @ {session.data.database}
            </span>
          )}
          <ThemeChoice />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Loaded query={session}>
          {(data) => (
            <SessionContext.Provider value={data}>
              {Screen ? <Screen key={place} params={params} /> : <Empty title="There is no such page" />}
            </SessionContext.Provider>
          )}
        </Loaded>
      </main>
    </>
  );
}

addEventListener("keydown", focusSearch);
render(<App />, document.body.appendChild(document.createElement("div")));
