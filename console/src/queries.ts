import { createContext } from "preact";
import { useCallback, useContext, useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, call, type Page, type Reply, type Request, type Route, type Session } from "./api";

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

export interface Query<Data> {
  /** While a new answer is awaited, this is the previous one. */
  data?: Data;
  error?: ApiError;
  loading: boolean;
  reload: () => void;
}

/**
 * Asks again whenever the request changes, once it has been still for `delay` milliseconds. One
 * request is under way at a time, so typing cannot pile up queries in the database.
 */
export function useQuery<R extends Route>(route: R, request: Request<R> | null, delay = 0): Query<Reply<R>> {
  const [round, setRound] = useState(0);
  const [answer, setAnswer] = useState<{ key?: string; data?: Reply<R>; error?: ApiError }>({});
  const underWay = useRef(Promise.resolve());
  const body = JSON.stringify(request);
  const key = `${round} ${body}`;

  useEffect(() => {
    if (body === "null") return;
    let wanted = true;
    const ask = async () => {
      if (!wanted) return;
      const outcome = await call(route, JSON.parse(body) as Request<R>).then(
        (data) => ({ data }),
        (error: ApiError) => ({ error }),
      );
      if (wanted) setAnswer({ key, ...outcome });
    };
    const timer = setTimeout(() => (underWay.current = underWay.current.then(ask)), delay);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [route, body, key, delay]);

  const reload = useCallback(() => setRound((count) => count + 1), []);
  return request === null ? { loading: false, reload } : { ...answer, loading: answer.key !== key, reload };
}

export type Pages<Data> = Query<Data> & { more: () => void; moreError?: ApiError };

/** A query whose rows grow by a page at each call of `more`. */
export function usePages<R extends Route>(
  route: Reply<R> extends Page<unknown> ? R : never,
  request: Request<R> | null,
  delay = 0,
): Pages<Reply<R>> {
  type Data = Reply<R> & Page<unknown>;
  const first = useQuery<R>(route, request, delay) as Query<Data>;
  const [later, setLater] = useState<{ of?: Data; data?: Data; loading?: boolean; error?: ApiError }>({});
  const own = later.of === first.data ? later : {};
  const data = own.data ?? first.data;
  const loading = first.loading || Boolean(own.loading);

  const more = () => {
    if (!data || loading) return;
    const pending = { of: first.data, data, loading: true };
    const settle = (outcome: typeof later) =>
      setLater((state) => (state === pending ? { of: first.data, data, ...outcome } : state));
    setLater(pending);
    call<R>(route, { ...(request as Request<R>), after: data.next }).then(
      (page) => settle({ data: { ...(page as Data), rows: [...data.rows, ...(page as Data).rows] } }),
      (error: ApiError) => settle({ error }),
    );
  };
  return { ...first, data, loading, more, moreError: own.error };
}

export interface Command<R extends Route> {
  run: (request: Request<R>) => void;
  busy: boolean;
  error?: ApiError;
  result?: Reply<R>;
}

export function useCommand<R extends "change" | "register">(
  route: R,
  done: (reply: Reply<R>) => void,
): Command<R> {
  const [state, setState] = useState<Omit<Command<R>, "run">>({ busy: false });
  const run = (request: Request<R>) => {
    setState({ busy: true });
    call(route, request).then(
      (result) => {
        setState({ busy: false, result });
        done(result);
      },
      (error: ApiError) => setState({ busy: false, error }),
    );
  };
  return { ...state, run };
}
