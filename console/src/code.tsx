// CodeMirror lives in a shadow root, where its styles need no exception from the Content-Security-Policy.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { protobuf } from "@codemirror/legacy-modes/mode/protobuf";
import { MergeView } from "@codemirror/merge";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { looksLikeJson } from "./text";

const colors = HighlightStyle.define([
  { tag: [tags.propertyName, tags.keyword], color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", maxHeight: "inherit" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "12.5px/1.6 var(--mono)" },
  "& .cm-content": { caretColor: "var(--text)" },
  "& .cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  "& .cm-panels": { background: "var(--page)", color: "var(--text)" },
  "& .cm-button": { background: "var(--surface)" },
  "& .cm-textfield": { background: "var(--surface)" },
  "& .cm-collapsedLines": { background: "var(--page)", color: "var(--muted)" },
  "& .cm-collapsedLines:before, & .cm-collapsedLines:after": { content: "none" },
  "&.cm-merge-a .cm-changedText": { background: "color-mix(in srgb, var(--bad) 20%, transparent)" },
  "&.cm-merge-b .cm-changedText": { background: "color-mix(in srgb, var(--good) 20%, transparent)" },
  "& .cm-placeholder": { color: "var(--muted)" },
});

const jsonLanguage = json();
const idlLanguage = StreamLanguage.define(protobuf);

function language(text: string): Extension {
  return looksLikeJson(text) ? jsonLanguage : idlLanguage;
}

function basics(label: string): Extension {
  return [
    theme,
    lineNumbers(),
    syntaxHighlighting(colors),
    bracketMatching(),
    EditorView.lineWrapping,
    keymap.of([...defaultKeymap, ...searchKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label }),
  ];
}

function readOnly(doc: string, label: string) {
  return { doc, extensions: [basics(label), language(doc), EditorState.readOnly.of(true)] };
}

function mountIn(host: HTMLElement | null): { root: ShadowRoot; parent: ShadowRoot } {
  const root = host?.shadowRoot ?? (host as HTMLElement).attachShadow({ mode: "open" });
  return { root, parent: root };
}

export function Code({ text, label }: { text: string; label: string }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = new EditorView({ ...mountIn(host.current), ...readOnly(text, label) });
    return () => view.destroy();
  }, [text, label]);
  return <div class="code" ref={host} />;
}

export function SideBySide({ before, after }: { before: string; after: string }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = new MergeView({
      ...mountIn(host.current),
      a: readOnly(before, "Old version"),
      b: readOnly(after, "New version"),
      collapseUnchanged: { margin: 6 },
      diffConfig: { scanLimit: 20000, timeout: 300 },
    });
    return () => view.destroy();
  }, [before, after]);
  return <div class="code side-by-side" ref={host} />;
}

/** It owns its text, and starts from `initial`. */
export function Editor(props: { initial: string; onChange: (text: string) => void }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const doc = latest.current.initial;
    const syntax = new Compartment();
    const view = new EditorView({
      ...mountIn(host.current),
      doc,
      extensions: [
        basics("Schema"),
        syntax.of(language(doc)),
        history(),
        indentOnInput(),
        keymap.of(historyKeymap),
        placeholder("Type or paste a schema"),
        EditorState.transactionExtender.of(({ newDoc, startState }) => {
          const wanted = language(newDoc.sliceString(0, 200));
          return wanted === syntax.get(startState) ? null : { effects: syntax.reconfigure(wanted) };
        }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) latest.current.onChange(update.state.doc.toString());
        }),
      ],
    });
    return () => view.destroy();
  }, []);
  return <div class="code editor" ref={host} />;
}
